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
      // Abramowitz and Stegun's formula 26.2.17, within 7.5e-8.
      const Vec t = 1 / (larger(x, -x) * 0.2316419F + 1);
      const Vec tail =
          normal_density(x) * t * polynomial(t, 1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F);
      return x < 0 ? tail : 1 - tail;
    }
  }
};

}  // namespace
}  // namespace forgery::cpu
