/* Copies a box that may reach outside its tensor, where it gets zeros. With no source, all does. */
KOPT_ROUTINE void kopt_box_$B(int rank, const kopt_side *sides, void *target, const void *source) {
  int64_t first = 0, stop = source ? sides->length : 0;
  kopt_clip(&first, &stop, sides->start, 1, sides->extent);
  kopt_item_$B *const to = target;
#define KOPT_IS_INSIDE(i) (first <= (i) && (i) < stop)
#define KOPT_PART(i) ((const kopt_item_$B *)source + (sides->start + (i)) * sides->from)
  if (rank == 1) {
    for (int64_t i = 0; i < sides->length; i++) to[i * sides->to] = KOPT_IS_INSIDE(i) ? *KOPT_PART(i) : 0;
  } else if (rank == 2 && sides[1].from == 1 && sides[1].to == 1) {
    const kopt_side row = sides[1];
    int64_t left = 0, right = row.length;
    kopt_clip(&left, &right, row.start, 1, row.extent);
    for (int64_t i = 0; i < sides->length; i++)
      if (KOPT_IS_INSIDE(i) && left < right) kopt_row_$B(to + i * sides->to, KOPT_PART(i) + row.start, left, right, row.length);
      else memset(to + i * sides->to, 0, (size_t)row.length * sizeof *to);
  } else {
    for (int64_t i = 0; i < sides->length; i++)
      kopt_box_$B(rank - 1, sides + 1, to + i * sides->to, KOPT_IS_INSIDE(i) ? KOPT_PART(i) : 0);
  }
#undef KOPT_IS_INSIDE
#undef KOPT_PART
}
