"""What a call needs: array exchange, the kernel cache and settings."""
