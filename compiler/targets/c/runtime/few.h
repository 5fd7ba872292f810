/* A product of at most KOPT_FEW_ROWS rows is bound by memory, and reads KOPT_STREAMS rows at once. */
enum { KOPT_FEW_ROWS = 8, KOPT_STREAMS = 8 };
/* Longer runs of memory than this are left to the processor, which software would only hinder. */
enum { KOPT_LONG_RUN = 8192 };
#define KOPT_PREFETCH(at, ahead)                                                                  \
  __builtin_prefetch((const void *)((uintptr_t)(at) + (uintptr_t)(ahead) * sizeof *(at)))

/* Gives each block of up to 4 rows, as a constant `n`, to the statement. */
#define KOPT_EACH_FEW(i, rows, n, ...)                                                            \
  for (int64_t i = 0; i < (rows); i += 4) switch ((rows) - i) {                                   \
      case 1: { enum { n = 1 }; __VA_ARGS__; } break;                                             \
      case 2: { enum { n = 2 }; __VA_ARGS__; } break;                                             \
      case 3: { enum { n = 3 }; __VA_ARGS__; } break;                                             \
      default: { enum { n = 4 }; __VA_ARGS__; }                                                   \
    }
