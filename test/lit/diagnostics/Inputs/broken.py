from kopt import Component

unfinished = Component("+ij")
