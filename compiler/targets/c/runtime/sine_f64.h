/* Row j adds up to 2^(32 j) 2 / pi, modulo 4: the quarter turns in 2^(32 j), without whole turns. */
static const double kopt_quarter_turns[31 * 4] KOPT_UNUSED = {
    0x1.45f306dc9c883p-1, -0x1.6b01ec5417056p-55, -0x1.6447e493ad4cep-109, 0x1.e21c820ff28b2p-163,
    0x1.27220a94fe13bp1, -0x1.05c1596447e49p-53, -0x1.d6a66c3bc6fbep-108, -0x1.ae9c5421443aap-168,
    0x1.fc2757d1f534ep0, -0x1.1f924eb53361ep-55, 0x1.c820ff28b1d5fp-111, -0x1.443a9e48db91cp-168,
    0x1.f534ddc0db629p0, 0x1.664f10e4107f9p-54, 0x1.163abdebbc562p-108, -0x1.236e4716f6c8bp-162,
    0x1.b6c52b3278872p-1, 0x1.07f9458eaf7afp-58, -0x1.d4f246dc8e2dfp-115, 0x1.374b801924bbbp-170,
    0x1.3c439041fe516p0, 0x1.d5ef5de2b0db9p-55, 0x1.1b8e909374b8p-110, 0x1.924bba8274648p-166,
    0x1.fe5163abdebbcp0, 0x1.586dc91b8e909p-54, 0x1.ba5c00c925dd4p-109, 0x1.3a32439fc3bd6p-165,
    0x1.ef5de2b0db923p1, 0x1.c74849ba5c00dp-53, -0x1.b688afb1736f2p-107, 0x1.fc3bd63962535p-161,
    0x1.b7246e3a424ddp0, 0x1.700324977504fp-55, -0x1.cdbc603c429c7p-109, 0x1.894d39f74411bp-163,
    0x1.2126e97003249p1, 0x1.dd413a32439fcp-53, 0x1.deb1cb129a73fp-108, -0x1.77dca0ad144bbp-164,
    0x1.924bba8274648p-6, 0x1.cfe1deb1cb12ap-60, -0x1.63045df7282b4p-114, -0x1.44bb7b16638fep-168,
    0x1.04e8c90e7f0efp1, 0x1.63962534e7dd1p-53, 0x1.1afa975da2427p-111, 0x1.338e04d68befdp-165,
    0x1.fc3bd63962535p-1, -0x1.822efb9415a29p-57, 0x1.a24274ce38136p-111, -0x1.741037d8cdc54p-165,
    0x1.62534e7dd1047p-1, -0x1.0568a25dbd8b3p-55, -0x1.c7eca5d040df6p-111, -0x1.9b8a719f2b318p-166,
    0x1.74411afa975dap1, 0x1.213a671c09ad1p-54, 0x1.f7e413991d63ap-108, -0x1.f2b3182d8dee8p-162,
    0x1.2ebb4484e99c7p0, 0x1.35a2fbf209cc9p-59, -0x1.4e33e566305b2p-115, 0x1.08bf177bf2507p-169,
    0x1.d338e04d68bfp-1, -0x1.bec66e29c67cbp-56, 0x1.9cfa4e422fc5ep-111, -0x1.036be27003b4p-167,
    0x1.5a2fbf209cc8fp1, -0x1.38cf9598c16c7p-53, 0x1.17e2ef7e4a0ecp-110, 0x1.ff897ffde0598p-164,
    0x1.3991d63983534p0, -0x1.82d8dee81d108p-54, -0x1.b5f13801da001p-110, 0x1.e05980fef2f12p-164,
    0x1.835339f49c846p0, -0x1.d1081b5f13802p-58, 0x1.2fffbc0b301fep-113, -0x1.a1dce94beb25cp-169,
    0x1.3908bf177bf25p-1, 0x1.d8ffc4bffef03p-59, -0x1.9fc04343b9d29p-114, -0x1.f592e092c9813p-168,
    0x1.defc941d8ffc5p1, -0x1.00043f4cfe022p-53, 0x1.788c5ad05369p-107, -0x1.25930261b069fp-161,
    0x1.8ffc4bffef02dp1, -0x1.fc04343b9d298p-54, 0x1.4da3eda6cfd9ep-109, 0x1.3e584dba7a32p-163,
    0x1.ef02cc07f7979p1, -0x1.ce94beb25c126p-53, 0x1.b3f6793e584dcp-107, -0x1.61738132c3403p-161,
    0x1.f79788c5ad053p1, 0x1.a3eda6cfd9e5p-53, -0x1.a7b24585ce04dp-107, 0x1.3cbfd45aea4f7p-161,
    0x1.ad05368fb69b4p1, -0x1.30d834f648b0cp-56, 0x1.8fd9a797fa8b6p-110, -0x1.5b08a7028341dp-165,
    0x1.b69b3f6793e58p1, 0x1.36e9e8c7ecd3dp-53, -0x1.00ae9456c229cp-107, -0x1.41a0e84c2f8c6p-164,
    0x1.93e584dba7a32p1, -0x1.32c3402ba515bp-57, -0x1.14e050683a131p-114, 0x1.0739f78a5292fp-168,
    0x1.a7a31fb34f2ffp1, 0x1.45aea4f758fd8p-53, -0x1.a0e84c2f8c608p-108, -0x1.d6b5b45650128p-162,
    0x1.4f2ff516ba93ep1, -0x1.4e050683a130cp-54, 0x1.ce7de294a4baap-110, -0x1.404a04ee072a3p-164,
    0x1.7527bac7ebe5fp0, 0x1.7b3d0739f78a5p-56, 0x1.497535fdafd89p-111, -0x1.ca8bdea7f33eep-170,
};

KOPT_INLINE kopt_twofold kopt_twofold_plus(kopt_twofold total, double term) {
  const kopt_twofold sum = kopt_exact_sum(total.high, term);
  return (kopt_twofold){sum.high, total.low + sum.low};
}

/* sin(x + quarters pi / 2) for x >= 0. The row is the last whose power of two surely divides x.
 * A double can lie within 2^-62 of a quarter turn, so no sum may lose anything above 2^-120. */
KOPT_INLINE double kopt_shifted_sine_f64(double x, const uint64_t quarters) {
  const uint64_t excess = kopt_bits_f64(x) - kopt_bits_f64(0x1p52), row = excess >> 57 & ((excess >> 63) - 1);
  const double count = x * kopt_float_f64(kopt_bits_f64(1) - (row << 57));
  const int64_t at = (int64_t)(row << 2);
  const kopt_twofold first = kopt_exact_product(count, kopt_quarter_turns[at]);
  const kopt_twofold second = kopt_exact_product(count, kopt_quarter_turns[at + 1]);
  const kopt_twofold third = kopt_exact_product(count, kopt_quarter_turns[at + 2]);
  const kopt_twofold middle = kopt_exact_sum(first.low, second.high);
  const kopt_twofold leading = kopt_ordered_sum(first.high - 4 * __builtin_floor(first.high / 4), middle.high);
  const double shifted = leading.high + KOPT_ROUNDER;
  kopt_twofold turn = {leading.high - (shifted - KOPT_ROUNDER), KOPT_FMA_f64(count, kopt_quarter_turns[at + 3], third.low)};
  turn = kopt_twofold_plus(kopt_twofold_plus(turn, leading.low), middle.low);
  turn = kopt_twofold_plus(kopt_twofold_plus(turn, second.low), third.high);

  const kopt_twofold angle = kopt_exact_product(turn.high, 0x1.921fb54442d18p0);
  const double r = angle.high, z = r * r;
  const double rest = KOPT_FMA_f64(turn.low, 0x1.921fb54442d18p0, KOPT_FMA_f64(turn.high, 0x1.1a62633145c07p-54, angle.low));
  const double odd = KOPT_POLYNOMIAL_f64(z,
      -7.586681496252475e-13, 1.6058531353948204e-10, -2.5052106230775234e-08, 2.755731921933435e-06,
      -0.0001984126984126506, 0.008333333333333331, -0.16666666666666666);
  const double even = KOPT_POLYNOMIAL_f64(z,
      -1.1382609660408365e-11, 2.0876145952384525e-09, -2.755731727021332e-07, 2.4801587298762765e-05,
      -0.0013888888888887395, 0.041666666666666664, -0.5);
  const double sine = r + KOPT_FMA_f64(z, KOPT_FMA_f64(r, odd, -0.5 * rest), rest);
  const double cosine = 1 + KOPT_FMA_f64(z, even, -r * rest);
  const uint64_t quadrant = kopt_bits_f64(shifted) + quarters;
  return kopt_flipped_f64(kopt_select_f64(quadrant << 63 != 0, cosine, sine), quadrant << 62);
}

/* The quarter turns of a tiny number would underflow. */
KOPT_INLINE double kopt_sin_f64(double x) {
  const double size = __builtin_fabs(x);
  return kopt_flipped_f64(kopt_select_f64(size < 0x1p-27, size, kopt_shifted_sine_f64(size, 0)), kopt_bits_f64(x));
}
KOPT_INLINE double kopt_cos_f64(double x) { return kopt_shifted_sine_f64(__builtin_fabs(x), 1); }
