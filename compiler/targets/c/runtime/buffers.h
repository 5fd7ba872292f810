/* A buffer whose size is known only where it is needed. Each worker keeps it for the next time. */
typedef struct { void *data; double bytes; } kopt_buffer;

KOPT_INLINE void *kopt_reserve(kopt_buffer *buffer, double bytes) {
  if (buffer->data && bytes <= buffer->bytes) return buffer->data;
  free(buffer->data);
  buffer->bytes = bytes;
  return buffer->data = bytes < 0x1p46 ? aligned_alloc(64, kopt_aligned((int64_t)bytes + 1)) : NULL;
}

KOPT_INLINE void kopt_release(kopt_buffer *buffers, int count) {
  for (int n = 0; n < count; n++) free(buffers[n].data);
}
