"""The parts of `Kernel.explain`: watching a lowering, counting its work, and showing both."""
