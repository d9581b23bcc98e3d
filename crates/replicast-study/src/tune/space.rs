//! The settings that a search may change, and the values that each may take.

use std::cmp::Ordering;

use replicast_input::{Error, FieldPath, Parameter, Scenario, Setting};
use serde_json::Value;

use super::search::{Axis, Point};
use crate::sweep::same_value;

/// How readily a value is advised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    /// One that an engineer would write.
    Round,
    /// One that only the cheapest choice may take: an odd number, or one that leans on the trace being smooth.
    Fine,
    /// One that is only for curing an overload, whatever that costs.
    Lavish,
    /// Today's, where `parameters` leaves it out.
    Barred,
}

/// One setting.
#[derive(Clone, Debug)]
pub(super) struct Knob {
    pub(super) path: String,
    /// The path of the same field in `autoscaling/v2`, for an older HPA.
    pub(super) alias: Option<String>,
    /// In order, so that neighbours have a like effect.
    pub(super) values: Vec<(Value, Grade)>,
    /// The index of the value that holds today, stated or not.
    pub(super) today: usize,
    pub(super) weight: usize,
    /// Which way more pods lie, if that is certain.
    pub(super) safer: Option<Ordering>,
}

impl Knob {
    /// A knob with today's value among the others, each of which comes with its place in the order.
    pub(super) fn new(
        path: String,
        today: (f64, Value),
        others: impl IntoIterator<Item = (f64, Value, Grade)>,
    ) -> Self {
        let mut values: Vec<_> = others.into_iter().filter(|(_, value, _)| !same_value(value, &today.1)).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        values.dedup_by(|a, b| a.1 == b.1);
        let index = values.partition_point(|(place, ..)| *place < today.0);
        values.insert(index, (today.0, today.1, Grade::Round));
        let values = values.into_iter().map(|(_, value, grade)| (value, grade)).collect();
        Self { path, alias: None, values, today: index, weight: 1, safer: None }
    }

    /// The same, with more of the search's attention.
    pub(super) fn weighing(self, weight: usize) -> Self {
        Self { weight, ..self }
    }

    /// The same, where it is known that the lesser or the greater values give more pods.
    pub(super) fn safer_when(self, way: Ordering) -> Self {
        Self { safer: Some(way), ..self }
    }

    /// One of the user's `parameters`. Its values stay in the order in which they were written.
    fn written(parameter: &Parameter, today: Value, bounds: bool) -> Self {
        let mut values: Vec<_> = parameter.values.iter().map(|value| (value.clone(), Grade::Round)).collect();
        let found = values.iter().position(|(value, _)| same_value(value, &today));
        let index = found.unwrap_or_else(|| {
            let index = values.iter().filter(|(value, _)| value.is_number() && value.as_f64() < today.as_f64()).count();
            values.insert(index, (today, if bounds { Grade::Barred } else { Grade::Round }));
            index
        });
        Self { path: parameter.path.clone(), alias: None, values, today: index, weight: 3, safer: None }
    }
}

/// A field, however its path is spelled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Field {
    /// The address of its object; `None` in the scenario.
    pub(super) object: Option<String>,
    /// Its JSON pointer, with a slash at the end.
    pub(super) pointer: String,
}

impl Field {
    pub(super) fn at(path: &str, scenario: &Scenario) -> Result<Self, Error> {
        let path: FieldPath = path.parse()?;
        let object = path.object().map(|object| scenario.object(object)).transpose()?;
        Ok(Self { object: object.map(|object| scenario.address(object)), pointer: path.pointer() + "/" })
    }

    pub(super) fn contains(&self, other: &Self) -> bool {
        self.object == other.object && other.pointer.starts_with(&self.pointer)
    }
}

/// The settings of one search.
#[derive(Clone, Debug, Default)]
pub(super) struct Space {
    pub(super) knobs: Vec<Knob>,
}

impl Space {
    /// The usual knobs less those that are kept, and with the user's own in place of any that they overlap.
    pub(super) fn new(
        scenario: &Scenario,
        usual: Vec<Knob>,
        kept: &[Field],
        parameters: &[&(Parameter, Field)],
    ) -> Result<Self, Error> {
        let spellings = |knob: Knob| {
            let fields = knob.alias.iter().chain([&knob.path]).map(|path| Field::at(path, scenario));
            Ok((fields.collect::<Result<Vec<_>, Error>>()?, knob))
        };
        let mut usual = usual.into_iter().map(spellings).collect::<Result<Vec<_>, Error>>()?;
        let mut written = Vec::new();
        for (parameter, field) in parameters {
            let same = usual.iter().find(|(fields, _)| fields.contains(field)).map(|(_, knob)| knob);
            let today = match same {
                Some(knob) => knob.values[knob.today].0.clone(),
                None => scenario.get(&parameter.path)?.unwrap_or_default(),
            };
            written.push(Knob::written(parameter, today, same.is_some()));
        }
        let taken = || kept.iter().chain(parameters.iter().map(|(_, field)| field));
        let overlaps = |own: &Field| taken().any(|other| other.contains(own) || own.contains(other));
        usual.retain(|(fields, knob)| knob.values.len() > 1 && !fields.iter().any(overlaps));
        let mut knobs: Vec<_> = usual.into_iter().map(|(_, knob)| knob).chain(written).collect();
        // A field of an older API version must be set before one that moves the HPA to `autoscaling/v2`.
        knobs.sort_by_key(|knob| knob.alias.is_none() && !knob.path.ends_with("targetCPUUtilizationPercentage"));
        Ok(Self { knobs })
    }

    /// Each setting with the value that holds today.
    pub(super) fn as_today(&self) -> impl Iterator<Item = Setting> {
        self.knobs.iter().map(|knob| Setting::new(&knob.path, knob.values[knob.today].0.clone()))
    }

    /// For a search that may take values up to this grade.
    pub(super) fn axes(&self, most: Grade) -> Vec<Axis> {
        let axis = |knob: &Knob| {
            let allowed = (0..knob.values.len()).filter(|index| knob.values[*index].1 <= most).collect();
            Axis { allowed, today: knob.today, weight: knob.weight }
        };
        self.knobs.iter().map(axis).collect()
    }

    /// Points that lean further and further to the safe side, for when today's is far from meeting the requirements.
    pub(super) fn cautious(&self, axes: &[Axis]) -> Vec<Point> {
        let lean = |share: f64| {
            let value = |(knob, axis): (&Knob, &Axis)| {
                let end =
                    knob.safer.and_then(|way| if way.is_lt() { axis.allowed.first() } else { axis.allowed.last() });
                end.map_or(knob.today, |end| axis.between(knob.today, *end, share))
            };
            self.knobs.iter().zip(axes).map(value).collect()
        };
        [0.2, 0.5, 1.0].map(lean).into()
    }

    /// A point with more and more taken back of the changes that give fewer pods, and the rest left as they are.
    pub(super) fn retreats(&self, point: &Point, axes: &[Axis]) -> Vec<Point> {
        let retreat = |share: f64| {
            let value = |((knob, axis), value): ((&Knob, &Axis), &usize)| {
                let is_leaner = knob.safer == Some(knob.today.cmp(value));
                if is_leaner { axis.between(*value, knob.today, share) } else { *value }
            };
            self.knobs.iter().zip(axes).zip(point).map(value).collect()
        };
        let mut points: Vec<Point> = [0.25, 0.5, 0.75].map(retreat).into();
        points.dedup();
        points.retain(|other| other != point && self.changed(other).next().is_some());
        points
    }

    /// The indices of the knobs that a point changes.
    pub(super) fn changed<'a>(&'a self, point: &'a Point) -> impl Iterator<Item = usize> + 'a {
        (0..self.knobs.len()).filter(|index| point[*index] != self.knobs[*index].today)
    }

    pub(super) fn settings(&self, point: &Point) -> Vec<Setting> {
        let setting =
            |index: usize| Setting::new(&self.knobs[index].path, self.knobs[index].values[point[index]].0.clone());
        self.changed(point).map(setting).collect()
    }
}
