//! The plots of a sweep.

use std::collections::BTreeSet;

use replicast_study::sweep::{Row, Status};

use super::SweepReport;
use crate::chart::{Axis, Chart, HeatMap, Ink, Mark, Points, Scatter};
use crate::settings::brief;

/// Of the points that fall into one cell of so many across and up, one is drawn.
const CELLS: f64 = 120.0;
/// The most columns and rows of a heat map. Past it, neighbouring values share one.
const HEAT_CELLS: usize = 80;

impl SweepReport<'_> {
    /// The plots, each with the stem of its file's name.
    pub fn charts(&self) -> Vec<(&'static str, Chart)> {
        let scatter = self.scatter().map(|chart| ("front", chart.into()));
        scatter.into_iter().chain(self.heat_map().map(|chart| ("heatmap", chart.into()))).collect()
    }

    fn axis(&self, column: usize) -> Axis {
        let column = &self.swept.layout.columns[column];
        Axis { label: column.name.clone(), unit: column.unit }
    }

    /// The first objective against the next total that varies at all.
    fn scatter(&self) -> Option<Scatter> {
        let (layout, rows) = (&self.swept.layout, &self.swept.rows);
        let spread = |column: usize| {
            let values = rows.ran().map(|row| row.values[column]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let others = 1..layout.columns.len();
        let y = others.clone().find(|column| spread(*column) > 0.0).or(others.min())?;
        let (width, height) = (spread(0), spread(y));
        let place = |values: &[f64]| (values[0], values[y]);
        let thinned = |rows: &mut dyn Iterator<Item = Row<'_>>| {
            let mut taken = BTreeSet::new();
            let cell = |(x, y): (f64, f64)| ((x / width * CELLS) as i64, (y / height * CELLS) as i64);
            rows.map(|row| place(row.values)).filter(|point| taken.insert(cell(*point))).collect()
        };
        let with = |met: bool| thinned(&mut rows.ran().filter(|row| (row.status == Status::Met) == met));
        let front_mark = if layout.objectives == 2 && y == 1 { Mark::Front } else { Mark::Dot };
        let groups = [
            ("breaks a requirement", Ink::Grey, Mark::Cross, with(false)),
            (
                if layout.require.is_empty() { "a point" } else { "meets the requirements" },
                Ink::Sky,
                Mark::Dot,
                with(true),
            ),
            ("front", Ink::Blue, front_mark, thinned(&mut self.front.iter().copied().filter(|_| self.front.len() > 1))),
            ("today", Ink::Orange, Mark::Named, vec![place(&layout.today.values)]),
            ("best", Ink::Green, Mark::Named, self.front.iter().take(1).map(|row| place(row.values)).collect()),
        ];
        let groups = groups.into_iter().filter(|(.., points)| !points.is_empty());
        let groups = groups.map(|(label, ink, mark, points)| Points { label: label.to_owned(), ink, mark, points });
        let (x, y) = (self.axis(0), self.axis(y));
        Some(Scatter { title: format!("{} against {}", y.label, x.label), x, y, groups: groups.collect() })
    }

    /// The least of the first objective, by the two parameters that mattered most.
    fn heat_map(&self) -> Option<HeatMap> {
        let layout = &self.swept.layout;
        let size = |axis: usize| layout.grid.axes[axis].values.len();
        let mut varied = self.ranked().into_iter().filter(|axis| size(*axis) > 1);
        let (across, up) = (varied.next()?, varied.next()?);
        let stride = |axis| size(axis).div_ceil(HEAT_CELLS);
        let labels = |axis: usize| {
            let values = layout.grid.axes[axis].values.iter().step_by(stride(axis));
            (self.names[axis].clone(), values.map(brief).collect::<Vec<_>>())
        };
        let cell = |point| [up, across].map(|axis| layout.grid.position(point, axis) / stride(axis));
        let (columns, rows) = (labels(across), labels(up));
        let mut cells = vec![vec![None; columns.1.len()]; rows.1.len()];
        for row in self.swept.rows.ran().filter(|row| row.status == Status::Met || self.front.is_empty()) {
            let [y, x] = cell(row.point);
            cells[y][x] = Some(cells[y][x].map_or(row.values[0], |least: f64| least.min(row.values[0])));
        }
        let scale = self.axis(0);
        let blank = !layout.require.is_empty() && !self.front.is_empty();
        let title = format!("Least {}{}", scale.label, if blank { " that meets the requirements" } else { "" });
        Some(HeatMap { title, columns, rows, scale, cells, best: self.best().map(|point| cell(point).into()) })
    }
}
