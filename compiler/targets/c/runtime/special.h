#define KOPT_BITCAST(to, from, x) (((union { from source; to result; }){x}).result)

/* Every term of the series is positive, so nothing cancels. */
KOPT_ROUTINE double kopt_i0(double x) {
  double sum = 1, term = 1;
  for (int k = 1; term > sum * 0x1p-54; k++) sum += term *= x * x / (4.0 * k * k);
  return sum;
}
