#ifdef KOPT_WATCHED
void kopt_ask_for_large_pages(char *memory, int64_t bytes);
#define KOPT_LARGE_PAGES kopt_ask_for_large_pages
#else
#define KOPT_LARGE_PAGES(memory, bytes) (void)0
#endif
