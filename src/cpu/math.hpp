#pragma once

#include "cpu/vector.hpp"

namespace forgery::cpu {
namespace {

/// Coefficients from the highest power down.
template <class... Rest>
FORGERY_INLINE Vec polynomial(Vec x, float highest, Rest... rest) {
  Vec sum = splat(highest);
  ((sum = sum * x + rest), ...);
  return sum;
}

/// `x` within its bounds. A NaN stays one.
FORGERY_INLINE Vec clamped(Vec x, float low, float high) {
#ifdef __AVX512F__
  return _mm512_maskz_min_ps(0xffff, splat(high), _mm512_maskz_max_ps(0xffff, splat(low), x));
#elif defined(__AVX2__)
  return _mm256_min_ps(splat(high), _mm256_max_ps(splat(low), x));
#else
  return smaller(larger(x, splat(low)), splat(high));
#endif
}

/// Elementary functions, as exact as results that are stored as T need.
template <class T>
struct Math {
  static FORGERY_INLINE Vec sqrt(Vec x) {
#if defined(__AVX512F__)
    return _mm512_maskz_sqrt_ps(0xffff, x);
#elif defined(__AVX2__)
    return _mm256_sqrt_ps(x);
#else
    for (int lane = 0; lane < lanes; ++lane) x[lane] = __builtin_sqrtf(x[lane]);
    return x;
#endif
  }

  /// 2^n exp(r) with |r| < 0.35, by Taylor's series. It saturates at about 1e-35 and 1e38.
  static FORGERY_INLINE Vec exp(Vec x) {
    constexpr float rounder = 0x1.8p23F;
    x = clamped(x, -80, 88);
    const Vec shifted = x * 1.44269504F + rounder, n = shifted - rounder;
    const Vec r = x - n * 0.693359375F + n * 2.12194440e-4F;  // log 2 in two parts
    const Vec power = (Vec)(((Bits)shifted + 127) << 23);
    return power * polynomial(r, 1 / 720.F, 1 / 120.F, 1 / 24.F, 1 / 6.F, 0.5F, 1.F, 1.F);
  }

  /// n log 2 + 2 atanh((m - 1) / (m + 1)), with m between the roots of 1/2 and 2.
  static FORGERY_INLINE Vec log(Vec x) {
    const Ints n = (Ints)((Bits)x - 0x3f3504f3) >> 23;
    const Vec m = (Vec)((Bits)x - ((Bits)n << 23));
    const Vec s = (m - 1) / (m + 1);
    const Vec result =
        __builtin_convertvector(n, Vec) * 0.693147181F + s * polynomial(s * s, 2 / 9.F, 2 / 7.F, 2 / 5.F, 2 / 3.F, 2.F);
    const Vec infinity = splat(__builtin_inff());
    return x > 0 ? (x < infinity ? result : x) : x == 0 ? -infinity : splat(__builtin_nanf(""));
  }

  static FORGERY_INLINE Vec normal_density(Vec x) { return exp(x * x * -0.5F) * 0.398942280F; }

  static FORGERY_INLINE Vec normal_cdf(Vec x) {
    if constexpr (std::is_same_v<T, bf16>) {
      // A minimax fit on [-4, 4] that keeps GELU within 2.2e-4, far below a bf16's rounding.
      x = clamped(x, -4, 4);
      return x * polynomial(x * x, 2.36807708e-08F, -1.65263537e-06F, 4.92374279e-05F, -0.000829202102F, 0.0088655403F,
                            -0.0648466479F, 0.398172158F) +
             0.5F;
    } else {
      // A minimax ratio on [-5.4, 5.4], within 3e-7. It ends just past 0 and 1, so that the tails are exact.
      x = clamped(x, -5.4F, 5.4F);
      const Vec above =
          polynomial(x * x, 7.08805101e-06F, 3.93839931e-04F, 6.04283437e-03F, 0.0567689836F, 0.398941636F);
      const Vec below =
          polynomial(x * x, 5.85099087e-07F, 1.41335695e-04F, 3.1674481e-03F, 0.0416580513F, 0.308955252F, 1.F);
      return clamped(x * above / below + 0.5F, 0, 1);
    }
  }
};

}  // namespace
}  // namespace forgery::cpu
