//! Vectors made ready to meet many stored ones, in integer arithmetic.

use rten_simd::{Isa, SimdOp};

use crate::vector::dot;

/// A vector in 16-bit integers.
#[derive(Clone)]
pub struct Probe {
    values: Vec<i16>,
    step: f32,
}

impl Probe {
    /// As fine as it can be while its product with any bytes fits 32 bits.
    pub fn new(vector: &[f32]) -> Self {
        let (peak, total) = vector
            .iter()
            .fold((1e-20f32, 0.0), |(peak, total), value| (peak.max(value.abs()), total + value.abs()));
        let step = (peak / 32_000.0).max(total / 16e6);
        Self { values: vector.iter().map(|value| (value / step).round_ties_even() as i16).collect(), step }
    }

    /// The dot product with `bytes`.
    pub fn dot(&self, bytes: &[i8]) -> f32 {
        let mut product = [0.0];
        self.dot_each(bytes, &mut product);
        product[0]
    }

    /// The dot products with vectors that lie end to end in `bytes`.
    pub fn dot_each(&self, bytes: &[i8], products: &mut [f32]) {
        struct Products<'a>(&'a Probe, &'a [i8], &'a mut [f32]);
        impl SimdOp for Products<'_> {
            type Output = ();

            #[inline(always)]
            fn eval<I: Isa>(self, _: I) {
                let Self(Probe { values, step }, bytes, products) = self;
                for (product, bytes) in products.iter_mut().zip(bytes.chunks_exact(values.len())) {
                    let mut sum = 0i32;
                    for (&byte, &value) in bytes.iter().zip(values) {
                        sum = sum.wrapping_add(times(byte.into(), value));
                    }
                    *product = sum as f32 * step;
                }
            }
        }
        assert_eq!(bytes.len(), products.len() * self.values.len());
        Products(self, bytes, products).dispatch();
    }
}

/// In plain loops, the compiler turns this into the multiply-add of whichever instruction set it lands in.
#[inline(always)]
fn times(a: i16, b: i16) -> i32 {
    i32::from(a).wrapping_mul(b.into())
}

/// A vector to be compared with stored ones as they are seen from a centre.
#[derive(Clone)]
pub struct CentredProbe {
    vector: Probe,
    centre: Probe,
    vector_by_centre: f32,
    centre_squared: f32,
}

impl CentredProbe {
    /// `vector` may have any length, which then scales the cosines.
    pub fn new(vector: &[f32], centre: &[f32]) -> Self {
        let (vector_by_centre, centre_squared) = (dot(vector, centre), dot(centre, centre));
        Self { vector: Probe::new(vector), centre: Probe::new(centre), vector_by_centre, centre_squared }
    }

    /// The cosine between the vector and `bytes × step − centre`, in one pass.
    pub fn cosine(&self, bytes: &[i8], step: f32) -> f32 {
        struct Sums<'a>(&'a [i8], &'a [i16], &'a [i16]);
        impl SimdOp for Sums<'_> {
            type Output = [i32; 3];

            #[inline(always)]
            fn eval<I: Isa>(self, _: I) -> [i32; 3] {
                let (mut by_vector, mut by_centre, mut by_itself) = (0i32, 0i32, 0i32);
                for ((&byte, &vector), &centre) in self.0.iter().zip(self.1).zip(self.2) {
                    by_vector = by_vector.wrapping_add(times(byte.into(), vector));
                    by_centre = by_centre.wrapping_add(times(byte.into(), centre));
                    by_itself = by_itself.wrapping_add(times(byte.into(), byte.into()));
                }
                [by_vector, by_centre, by_itself]
            }
        }
        assert_eq!(bytes.len(), self.vector.values.len());
        let sums = Sums(bytes, &self.vector.values, &self.centre.values).dispatch();
        let [by_vector, by_centre, by_itself] = sums.map(|sum| sum as f32 * step);
        let square = by_itself * step - 2.0 * by_centre * self.centre.step + self.centre_squared;
        (by_vector * self.vector.step - self.vector_by_centre) / square.max(1e-6).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integer_sums_match_floats_at_every_length_and_never_overflow() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in (8..200).chain([768, 4096]) {
            let mut random =
                || (0..length).map(|_| (rng.f32() - 0.5) / (length as f32).sqrt()).collect::<Vec<_>>();
            let (vector, centre) = (random(), random());
            let bytes: Vec<i8> = (0..length).map(|_| rng.i8(..)).collect();
            let step = 0.01 / (length as f32).sqrt();
            let stored: Vec<f32> =
                bytes.iter().zip(&centre).map(|(&byte, centre)| f32::from(byte) * step - centre).collect();
            let expected = dot(&stored, &vector) / dot(&stored, &stored).sqrt();
            assert!((CentredProbe::new(&vector, &centre).cosine(&bytes, step) - expected).abs() < 1e-4);
            let extreme = Probe::new(&vec![-1.0; length]).dot(&vec![-128; length]);
            assert!((extreme / (128.0 * length as f32) - 1.0).abs() < 1e-3);
        }
    }
}
