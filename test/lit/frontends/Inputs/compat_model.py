from ilang import I, i

centred = (I & i(">ij~i")) >> i("ij-i~ij")
