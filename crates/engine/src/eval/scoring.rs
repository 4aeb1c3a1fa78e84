//! The rule behind every quality figure.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::data_set::Labelled;

/// The share of the photo below which an object is small.
const SMALL: f64 = 0.05;
const SCOPES: [usize; 4] = [10, 20, 30, 50];

/// Figures by name: `mAP`, `small`, `P@10`, `R@10` and so on.
pub type Figures = BTreeMap<String, f64>;

/// Which photos are right for one query.
#[derive(Clone, Default)]
pub(super) struct Answer<'a> {
    /// With the area of the largest instance.
    pub relevant: HashMap<&'a str, f64>,
    /// Photos that count neither way.
    pub ignored: HashSet<&'a str>,
}

/// The answer for each label that has an instance that is not difficult.
pub(super) fn answers(objects: &[Labelled]) -> BTreeMap<&str, Answer<'_>> {
    let mut answers = BTreeMap::<&str, Answer>::new();
    for object in objects.iter().filter(|object| !object.difficult) {
        let area = answers.entry(&object.label).or_default().relevant.entry(&object.image).or_default();
        *area = area.max(object.area);
    }
    for object in objects {
        if let Some(answer) =
            answers.get_mut(&*object.label).filter(|answer| !answer.relevant.contains_key(&*object.image))
        {
            answer.ignored.insert(&object.image);
        }
    }
    answers
}

impl<'a> Answer<'a> {
    /// Leaves out the photos that a query was made from.
    pub fn without(&self, sources: impl IntoIterator<Item = &'a str>) -> Self {
        let mut answer = self.clone();
        answer.ignored.extend(sources);
        answer.relevant.retain(|image, _| !answer.ignored.contains(image));
        answer
    }

    /// The answer for this label with, or without, the other.
    pub fn combined(&self, other: &Self, with: bool) -> Self {
        let mut answer = self.without(other.ignored.iter().copied());
        answer.relevant.retain(|image, _| other.relevant.contains_key(image) == with);
        answer
    }

    /// A relevant photo that the ranking leaves out is a miss. Without relevant photos there are no figures.
    pub fn score(&self, ranking: &[String]) -> Figures {
        let judged = ranking.iter().filter(|image| !self.ignored.contains(image.as_str()));
        let areas: Vec<Option<f64>> =
            judged.map(|image| self.relevant.get(image.as_str()).copied()).collect();
        let mut figures = Figures::new();
        for (name, limit) in [("mAP", f64::INFINITY), ("small", SMALL)] {
            let wanted = self.relevant.values().filter(|&&area| area < limit).count();
            let ranks = areas.iter().filter(|area| area.is_none_or(|area| area < limit)).zip(1..);
            let precisions = ranks
                .filter(|(area, _)| area.is_some())
                .zip(1..)
                .map(|((_, rank), found)| f64::from(found) / f64::from(rank));
            figures.extend((wanted > 0).then(|| (name.to_owned(), precisions.sum::<f64>() / wanted as f64)));
        }
        for scope in SCOPES.into_iter().filter(|_| !self.relevant.is_empty()) {
            let found = areas.iter().take(scope).flatten().count() as f64;
            figures.insert(format!("P@{scope}"), found / scope as f64);
            figures.insert(format!("R@{scope}"), found / self.relevant.len() as f64);
        }
        figures
    }
}

/// Each figure's mean over the queries that have it, to three decimals.
pub(super) fn mean(scores: &[Figures]) -> Figures {
    let mut columns = BTreeMap::<&str, Vec<f64>>::new();
    scores.iter().flatten().for_each(|(name, value)| columns.entry(name).or_default().push(*value));
    let rounded = |values: &[f64]| {
        (values.iter().sum::<f64>() / values.len() as f64 * 1000.0).round_ties_even() / 1000.0
    };
    columns.iter().map(|(name, values)| (name.to_string(), rounded(values))).collect()
}

#[cfg(test)]
mod tests {
    use findspot_vision::Rect;

    use super::*;

    #[test]
    fn a_ranking_scores_as_worked_out_by_hand() {
        let rows = [("q", 0.5, false), ("big", 0.01, false), ("big", 0.3, false), ("big", 0.9, true)];
        let rows =
            rows.into_iter().chain([("tiny", 0.01, false), ("hard", 0.5, true), ("missed", 0.04, false)]);
        let object = |(image, area, difficult): (&str, f64, bool)| Labelled {
            image: image.into(),
            label: "cat".into(),
            rect: Rect::WHOLE,
            area,
            difficult,
        };
        let objects: Vec<Labelled> = rows.map(object).collect();
        let ranking = ["q", "hard", "big", "dog", "cow", "tiny"].map(String::from);
        let figures = answers(&objects)["cat"].without(["q"]).score(&ranking);
        assert_eq!(figures["mAP"], (1.0 + 2.0 / 4.0) / 3.0);
        assert_eq!(figures["small"], (1.0 / 3.0) / 2.0);
        assert_eq!((figures["P@10"], figures["R@10"]), (0.2, 2.0 / 3.0));
        let only_map = Figures::from([("mAP".to_owned(), 1.0)]);
        let both = mean(&[figures, only_map]);
        assert_eq!((both["mAP"], both["small"]), (0.75, 0.167));
    }
}
