//! The lines of roads, rivers and shores, and what it took to lay them.

use glam::{DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineKind {
    Road,
    /// It runs downstream, on the water's surface.
    River,
    /// One shore, which ends where it began. An island's runs the other way round.
    Lake,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinePoint {
    pub at: DVec3,
    pub width: f64,
    /// In degrees, and positive where the right side is the higher.
    pub bank: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub kind: LineKind,
    pub points: Vec<LinePoint>,
}

/// What one layer laid out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub lines: Vec<Line>,
    /// In cubic metres.
    pub cut: f64,
    pub fill: f64,
    /// Why it could not be done as it was asked for, on the ground as it now is.
    pub fault: Option<String>,
}

impl LinePoint {
    pub fn run_to(&self, other: &Self) -> f64 {
        self.at.xz().distance(other.at.xz())
    }

    /// In per cent.
    pub fn grade_to(&self, other: &Self) -> f64 {
        100.0 * (other.at.y - self.at.y).abs() / self.run_to(other).max(1e-6)
    }
}

impl Survey {
    fn pieces(&self) -> impl Iterator<Item = &[LinePoint]> {
        self.lines.iter().flat_map(|line| line.points.windows(2))
    }

    /// After `moved` has taken each place to a new x and z.
    pub fn moved(&self, moved: glam::DAffine2) -> Self {
        let mut survey = self.clone();
        for LinePoint { at, .. } in survey.lines.iter_mut().flat_map(|line| &mut line.points) {
            *at = moved.transform_point2(at.xz()).extend(at.y).xzy();
        }
        survey
    }

    pub fn length(&self) -> f64 {
        self.pieces().map(|ends| ends[0].run_to(&ends[1])).sum()
    }

    pub fn lake_level(&self) -> Option<f64> {
        Some(self.lines.iter().find(|line| line.kind == LineKind::Lake)?.points.first()?.at.y)
    }

    /// The steepest, in per cent.
    pub fn grade(&self) -> f64 {
        self.pieces().map(|ends| ends[0].grade_to(&ends[1])).fold(0.0, f64::max)
    }
}
