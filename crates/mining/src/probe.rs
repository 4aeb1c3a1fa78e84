//! Vectors made ready to meet many stored ones, in integer arithmetic.

use rten_simd::{Isa, SimdOp};

use crate::prefetch;
use crate::vector::{dot, quantize};

/// A vector in 16-bit integers.
#[derive(Clone)]
pub struct Probe {
    values: Vec<i16>,
    step: f32,
}

impl Probe {
    /// As fine as it can be while its product with any bytes fits 32 bits.
    pub fn new(vector: &[f32]) -> Self {
        struct Round<'a>(&'a [f32]);
        impl SimdOp for Round<'_> {
            type Output = Probe;

            #[inline(always)]
            fn eval<I: Isa>(self, _: I) -> Probe {
                // The bits of positive floats rise with them, and a maximum of integers is vectorised.
                let peak =
                    f32::from_bits(self.0.iter().fold(1, |peak, value| value.abs().to_bits().max(peak)));
                let most_total = (dot(self.0, self.0) * self.0.len() as f32).sqrt();
                let (step, mut values) =
                    ((peak / 32_000.0).max(most_total / 16e6).max(1e-25), vec![0; self.0.len()]);
                for (out, value) in values.iter_mut().zip(self.0) {
                    *out = rounded(value / step) as i16;
                }
                Probe { values, step }
            }
        }
        Round(vector).dispatch()
    }

    /// The dot product with `bytes`.
    pub fn dot(&self, bytes: &[i8]) -> f32 {
        struct Product<'a>(&'a Probe, &'a [i8]);
        impl SimdOp for Product<'_> {
            type Output = f32;

            #[inline(always)]
            fn eval<I: Isa>(self, _: I) -> f32 {
                self.0.product(self.1)
            }
        }
        assert_eq!(bytes.len(), self.values.len());
        Product(self, bytes).dispatch()
    }

    #[inline(always)]
    fn product(&self, bytes: &[i8]) -> f32 {
        let mut sum = 0i32;
        for (&byte, &value) in bytes.iter().zip(&self.values) {
            sum = sum.wrapping_add(times(byte.into(), value));
        }
        sum as f32 * self.step
    }
}

/// To the nearest integer, below 2²². Unlike a cast, this is vectorised on every processor.
#[inline(always)]
pub(crate) fn rounded(value: f32) -> i32 {
    const SHIFT: f32 = (3 << 22) as f32;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

/// Vectors in bytes, end to end, with a step for each.
#[derive(Clone, Copy)]
pub struct ByteVectors<'a> {
    /// A vector is its bytes times its step.
    pub bytes: &'a [i8],
    /// One for each vector.
    pub steps: &'a [f32],
}

impl ByteVectors<'_> {
    /// The products of `probe` with the vectors at some `places`.
    pub(crate) fn products(
        self,
        probe: &Probe,
        places: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Vec<f32> {
        struct Products<'a, P>(ByteVectors<'a>, &'a Probe, P);
        impl<P: ExactSizeIterator<Item = usize> + Clone> SimdOp for Products<'_, P> {
            type Output = Vec<f32>;

            #[inline(always)]
            fn eval<I: Isa>(self, _: I) -> Vec<f32> {
                let Self(ByteVectors { bytes, steps }, probe, places) = self;
                let vector = |at: usize| &bytes[at * probe.values.len()..][..probe.values.len()];
                let (mut products, mut later) = (vec![0.0; places.len()], places.clone().skip(8));
                for (product, at) in products.iter_mut().zip(places) {
                    later.next().inspect(|&later| prefetch(bytemuck::cast_slice(vector(later))));
                    *product = steps[at] * probe.product(vector(at));
                }
                products
            }
        }
        Products(self, probe, places).dispatch()
    }

    pub(crate) fn vector(self, at: usize) -> Vec<f32> {
        let width = self.bytes.len() / self.steps.len();
        self.bytes[at * width..][..width].iter().map(|&byte| f32::from(byte) * self.steps[at]).collect()
    }
}

/// [`ByteVectors`] that own their values.
pub(crate) struct ByteMatrix(Vec<i8>, Vec<f32>);

impl ByteMatrix {
    pub fn borrowed(&self) -> ByteVectors<'_> {
        ByteVectors { bytes: &self.0, steps: &self.1 }
    }
}

impl<V: AsRef<[f32]>> FromIterator<V> for ByteMatrix {
    fn from_iter<I: IntoIterator<Item = V>>(vectors: I) -> Self {
        let mut bytes = Vec::new();
        let steps = vectors.into_iter().map(|vector| quantize(vector.as_ref(), &mut bytes)).collect();
        Self(bytes, steps)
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
        let mut only = 0.0;
        self.cosines([(bytes, step)], |cosine| only = cosine);
        only
    }

    /// Hands over the [`cosine`](Self::cosine) of each of `vectors`.
    #[inline]
    pub fn cosines<'a>(&self, vectors: impl IntoIterator<Item = (&'a [i8], f32)>, take: impl FnMut(f32)) {
        struct Cosines<'a, V, T>(&'a CentredProbe, V, T);
        impl<'a, V: Iterator<Item = (&'a [i8], f32)>, T: FnMut(f32)> SimdOp for Cosines<'_, V, T> {
            type Output = ();

            #[inline(always)]
            fn eval<I: Isa>(self, _: I) {
                let Self(
                    CentredProbe { vector, centre, vector_by_centre, centre_squared },
                    vectors,
                    mut take,
                ) = self;
                for (bytes, step) in vectors {
                    assert_eq!(bytes.len(), vector.values.len());
                    let (mut by_vector, mut by_centre, mut by_itself) = (0i32, 0i32, 0i32);
                    for ((&byte, &vector), &centre) in bytes.iter().zip(&vector.values).zip(&centre.values) {
                        by_vector = by_vector.wrapping_add(times(byte.into(), vector));
                        by_centre = by_centre.wrapping_add(times(byte.into(), centre));
                        by_itself = by_itself.wrapping_add(times(byte.into(), byte.into()));
                    }
                    let square = by_itself as f32 * step * step
                        - 2.0 * (by_centre as f32 * step) * centre.step
                        + centre_squared;
                    take(
                        (by_vector as f32 * step * vector.step - vector_by_centre) / square.max(1e-6).sqrt(),
                    );
                }
            }
        }
        Cosines(self, vectors.into_iter(), take).dispatch();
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
