//! Conditions on a series, judged exactly and not at samples.

use std::ops::Range;

use replicast_model::{Duration, Time};

use super::{Comparison, Verdict, When};
use crate::Curve;

pub(super) fn judge(curve: &Curve, when: When, comparison: Comparison, bound: f64) -> Verdict {
    let (span, always) = match when {
        When::At(time) => (time..time + Duration::INSTANT, true),
        When::By(time) => (Time::ZERO..time + Duration::INSTANT, false),
        When::During(from, until) => (from..until, true),
    };
    // One moment decides: the first that breaks what must always hold, or that meets what must hold once.
    let decisive = first(curve, span.clone(), bound, |value| comparison.holds(value, bound) != always);
    let holds = decisive.is_none() == always;
    let (least, most) = curve.extremes(span.clone()).unwrap_or_default();
    let actual = match (comparison, when, decisive) {
        (_, When::At(time), _) | (Comparison::Equal | Comparison::NotEqual, _, Some(time)) => curve.at(time),
        (Comparison::Equal | Comparison::NotEqual, _, None) => {
            let values = curve.pieces(span).flat_map(|piece| [piece.first, piece.last]);
            values.min_by(|a, b| (a - bound).abs().total_cmp(&(b - bound).abs())).unwrap_or_default()
        }
        (Comparison::Less | Comparison::AtMost, ..) if always => most,
        (Comparison::Greater | Comparison::AtLeast, ..) if !always => most,
        _ => least,
    };
    let deadline = if let When::By(time) = when { Some(time) } else { None };
    Verdict { holds, actual, bound, at: decisive.or(deadline) }
}

/// The first moment with a wanted value. `wanted` changes only where the curve meets or leaves `bound`.
fn first(curve: &Curve, span: Range<Time>, bound: f64, wanted: impl Fn(f64) -> bool) -> Option<Time> {
    let side = |time| [Comparison::Less, Comparison::Greater].map(|side| side.holds(curve.at(time), bound));
    curve.pieces(span).find_map(|piece| {
        if piece.first == piece.last {
            return wanted(piece.first).then_some(piece.from);
        }
        let next_side = |&time: &Time| {
            let (mut same, mut other) = (time, piece.until);
            while other - same > Duration::INSTANT {
                let middle = same + (other - same) / 2;
                if side(middle) == side(time) { same = middle } else { other = middle }
            }
            (other < piece.until).then_some(other)
        };
        std::iter::successors(Some(piece.from), next_side).find(|&time| wanted(curve.at(time)))
    })
}
