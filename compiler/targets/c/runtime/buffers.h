/* A buffer whose size is known only where it is needed. Each worker keeps it for the next time. */
typedef struct { void *data; double bytes; } kopt_buffer;

#ifdef _WIN32
#define KOPT_NEW_LINES(bytes) _aligned_malloc(bytes, 64)
#define KOPT_FREE_LINES _aligned_free
#else
#define KOPT_NEW_LINES(bytes) aligned_alloc(64, bytes)
#define KOPT_FREE_LINES free
#endif

KOPT_INLINE void *kopt_reserve(kopt_buffer *buffer, double bytes) {
  if (buffer->data && bytes <= buffer->bytes) return buffer->data;
  KOPT_FREE_LINES(buffer->data);
  buffer->bytes = bytes;
  return buffer->data = bytes < 0x1p46 ? KOPT_NEW_LINES(kopt_aligned((int64_t)bytes + 1)) : NULL;
}

KOPT_INLINE void kopt_release(kopt_buffer *buffers, int count) {
  for (int n = 0; n < count; n++) KOPT_FREE_LINES(buffers[n].data);
}
