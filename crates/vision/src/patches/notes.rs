//! The two or three tokens in which a model keeps notes of its own. They say nothing of their patches.

use findspot_mining::vector::dot;

/// A token this many times longer than the median is a note.
const NOTE_LENGTH: f32 = 2.5;

/// Whether each token is a note.
pub(super) fn find_notes(tokens: &[f32], width: usize) -> Vec<bool> {
    let squares: Vec<f32> = tokens.chunks_exact(width).map(|token| dot(token, token)).collect();
    let median = *squares.clone().select_nth_unstable_by(squares.len() / 2, f32::total_cmp).1;
    squares.iter().map(|&square| square > NOTE_LENGTH * NOTE_LENGTH * median).collect()
}
