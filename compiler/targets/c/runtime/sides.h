/* One axis of a box in a tensor: where it starts, its length, the tensor's, and both strides. */
typedef struct { int64_t start, length, extent, to, from; } kopt_side;
