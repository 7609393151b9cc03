//! Roads, and rivers that are drawn by hand: a line through the user's points, and the ground that it needs.

mod profile;
mod route;

use super::corridor::{Corridor, Nearby, Station, find_daylight};
use super::polyline::{self, Sample};
use super::water::channel;
use super::{Land, Works};
use crate::base::{Progress, greater, lesser, smoothstep};
use crate::terrain::{Channel, Grid, Line, LineKind, LinePoint, MAX_HEIGHT, Survey};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, Vec3Swizzles};

/// What a route keeps to when no `max_grade` is given, in per cent.
const USUAL_GRADE: f64 = 10.0;
/// A road crosses water this far above it, in metres.
const CLEARANCE: f64 = 1.0;

/// The points that are kept of a route stay within this many widths of it.
const KEPT_ERROR: f64 = 0.15;

choice! {
    pub enum RoadKind {
        /// Cuts and fills to follow its points.
        Road,
        /// Its bed stays below the ground along its line, and its water never climbs on the way to its lower end.
        River,
    }
}

settings! {
    /// A road or a river, on a layer of its own.
    #[schemars(extend("x-switch" = "kind"))]
    pub struct Road {
        kind: RoadKind = RoadKind::Road,
        /// The name of its layer.
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "Road".into(),
        /// Each is `[x, z]`, which follows the ground, or `[x, y, z]`.
        #[schemars(length(max = Road::MOST_POINTS), inner(length(min = 2, max = 3)), extend("x-hidden" = true))]
        points: Vec<Vec<f64>> = Vec::new(),
        /// The width of the bed.
        #[schemars(range(min = 0.01, max = 1e6), extend("x-soft" = [1, 200], "x-unit" = "m"))]
        width: f64 = 8.0,
        /// The width at each point, or `null` for `width`.
        #[schemars(length(max = Road::MOST_POINTS), inner(range(min = 0.01, max = 1e6)), extend("x-hidden" = true))]
        widths: Vec<Option<f64>> = Vec::new(),
        /// The bed's tilt at each point, in degrees. It is positive where the right side is the higher.
        #[schemars(length(max = Road::MOST_POINTS), inner(range(min = -45, max = 45)), extend("x-hidden" = true, "x-for" = ["road"]))]
        banks: Vec<f64> = Vec::new(),
        /// In per cent. The bed cuts and fills so as never to be steeper.
        #[schemars(range(min = 0.1, max = 1000), extend("x-soft" = [1, 30], "x-unit" = "%", "x-for" = ["road"]))]
        #[schemars(extend("x-unset" = "No limit", "examples" = [10]))]
        max_grade: Option<f64> = None,
        /// Finds its own way from each point to the next, under the grade limit, and again when the ground changes.
        #[schemars(extend("x-for" = ["road"]))]
        route: bool = false,
        /// How closely the bed keeps to the ground between points that lie on it. At 0 it runs evenly between them.
        #[schemars(range(min = 0, max = 1), extend("x-for" = ["road"]))]
        hug: f64 = 0.0,
        /// The slope of a cutting's sides.
        #[schemars(range(min = 5, max = 89), extend("x-unit" = "°", "x-for" = ["road"]))]
        cut_angle: f64 = 50.0,
        /// The slope of an embankment's sides.
        #[schemars(range(min = 5, max = 89), extend("x-unit" = "°", "x-for" = ["road"]))]
        fill_angle: f64 = 34.0,
        /// Each side eases into the ground over this distance, in place of banks at an angle.
        #[schemars(range(min = 0, max = 1e6), extend("x-soft" = [0.5, 400], "x-unit" = "m", "x-unset" = "By the angles"))]
        shoulder: Option<f64> = None,
        /// How far the bed lies below the points.
        #[schemars(range(min = 0, max = 1e4), extend("x-soft" = [0, 20], "x-unit" = "m", "x-for" = ["river"]))]
        depth: f64 = 2.0,
        /// The material that covers the bed.
        #[schemars(extend("x-hidden" = true))]
        material: Option<String> = None,
    }
}

impl Road {
    pub const MOST_POINTS: usize = 4096;

    /// Each point's x, y and z. One that has no height of its own lies on `ground`.
    pub fn positions(&self, ground: impl Fn(DVec2) -> f64) -> Vec<DVec3> {
        let position = |point: &Vec<f64>| {
            let at = DVec2::new(point[0], point[point.len() - 1]);
            DVec3::new(at.x, if point.len() == 3 { point[1] } else { ground(at) }, at.y)
        };
        self.points.iter().map(position).collect()
    }

    pub fn width_at(&self, point: usize) -> f64 {
        self.widths.get(point).copied().flatten().unwrap_or(self.width)
    }

    pub fn bank_at(&self, point: usize) -> f64 {
        self.banks.get(point).copied().unwrap_or(0.0)
    }

    /// With none, the point follows the ground.
    pub fn set_height(&mut self, point: usize, height: Option<f64>) {
        let own = &mut self.points[point];
        *own = [own[0]].into_iter().chain(height).chain([own[own.len() - 1]]).collect();
    }

    pub fn set_width(&mut self, point: usize, width: Option<f64>) {
        self.widths.resize(self.points.len(), None);
        self.widths[point] = width;
    }

    pub fn set_bank(&mut self, point: usize, bank: f64) {
        self.banks.resize(self.points.len(), 0.0);
        self.banks[point] = bank;
    }

    pub fn finds_its_way(&self) -> bool {
        self.route && self.kind == RoadKind::Road
    }

    /// Turns a route that was laid along `line` into ordinary points.
    pub fn keep_the_way(&mut self, line: &Line) {
        let places: Vec<DVec3> = line.points.iter().map(|point| point.at.with_y(0.0)).collect();
        let mut tries =
            (0..64).map(|doublings| polyline::simplified(&places, KEPT_ERROR * self.width * 2f64.powi(doublings)));
        let kept = tries.find(|kept| kept.len() <= Self::MOST_POINTS).unwrap_or_default();
        let kept: Vec<LinePoint> = kept.into_iter().map(|index| line.points[index]).collect();
        let given =
            std::mem::replace(&mut self.points, kept.iter().map(|point| point.at.xz().to_array().into()).collect());
        for fixed in given.into_iter().filter(|point| point.len() == 3) {
            let apart = |index: &usize| kept[*index].at.xz().distance(DVec2::new(fixed[0], fixed[2]));
            if let Some(nearest) = (0..kept.len()).min_by(|a, b| apart(a).total_cmp(&apart(b))) {
                self.set_height(nearest, Some(fixed[1]));
            }
        }
        if !self.widths.is_empty() {
            self.widths = kept.iter().map(|point| Some(point.width)).collect();
        }
        if !self.banks.is_empty() {
            self.banks = kept.iter().map(|point| point.bank.clamp(-45.0, 45.0)).collect();
        }
        self.max_grade = Some(self.grade_limit());
        self.route = false;
        self.hug = 1.0;
    }

    /// The grade that it keeps to, or with no limit the one that counts as steep, in per cent.
    pub fn grade_limit(&self) -> f64 {
        self.max_grade.unwrap_or(USUAL_GRADE)
    }

    /// Adds a point before the one at `index`, as wide and as banked as its neighbour.
    pub fn insert_point(&mut self, index: usize, point: Vec<f64>) {
        fn repeat<T: Copy>(values: &mut Vec<T>, index: usize) {
            if let Some(value) = values.get(index.saturating_sub(1)).copied() {
                values.insert(index, value);
            }
        }
        self.points.insert(index, point);
        repeat(&mut self.widths, index);
        repeat(&mut self.banks, index);
    }

    pub fn remove_point(&mut self, index: usize) {
        self.points.remove(index);
        if !self.widths.is_empty() {
            self.widths.remove(index);
        }
        if !self.banks.is_empty() {
            self.banks.remove(index);
        }
    }

    pub fn check(&self) -> Result<()> {
        let points = self.points.len();
        ensure!(points >= 2, "a road needs at least 2 `points`");
        for (name, count) in [("widths", self.widths.len()), ("banks", self.banks.len())] {
            ensure!(
                count == 0 || count == points,
                "`{name}` needs a value for each of the {points} points or none at all, and has {count}"
            );
        }
        ensure!(
            !self.finds_its_way() || points <= route::MOST_POINTS,
            "a `route` may pass through at most {} points",
            route::MOST_POINTS
        );
        Ok(())
    }

    /// Fails on a point that can only be a slip.
    pub fn check_points(&self, grid: &Grid) -> Result<()> {
        for (position, point) in self.positions(|_| 0.0).into_iter().zip(&self.points) {
            let is_near = position.xz().abs().cmple(4.0 * grid.extent()).all() && position.y.abs() <= MAX_HEIGHT.into();
            ensure!(is_near, "the point {point:?} is far from the terrain");
        }
        Ok(())
    }

    /// How far `survey` is from the heights that were given, if its grade limit has taken it a step or more away.
    pub fn missed_height(&self, survey: &Survey) -> Option<f64> {
        self.max_grade?;
        let line = survey.lines.first().filter(|line| line.kind == LineKind::Road)?;
        let miss = |given: DVec3| {
            let apart = |point: &&LinePoint| point.at.xz().distance_squared(given.xz());
            line.points.iter().min_by(|a, b| apart(a).total_cmp(&apart(b))).map(|point| (point.at.y - given.y).abs())
        };
        let given = self.points.iter().filter(|point| point.len() == 3).map(|point| DVec3::from_slice(point));
        given.filter_map(miss).reduce(f64::max).filter(|miss| *miss > 0.2)
    }

    /// The distance between stations.
    fn step(&self, land: &Land) -> f64 {
        (self.width / 2.0).max(land.grid.cell().min_element()).max(self.shoulder.unwrap_or(0.0) / 32.0)
    }

    fn station(&self, sample: &Sample, land: &Land) -> Station {
        Station::new(sample.at, sample.between(|point| self.width_at(point)), land)
    }

    fn slopes(&self) -> [f64; 2] {
        [self.cut_angle, self.fill_angle].map(|angle| angle.to_radians().tan())
    }

    /// Its course over the land.
    pub fn course(&self, land: &Land, progress: &Progress) -> Result<Corridor> {
        if self.kind == RoadKind::River {
            return Ok(Corridor { lines: vec![self.river_course(land)], fault: None });
        }
        let positions = self.positions(|at| footing(land, at));
        let found = self.route.then(|| route::find(self, &positions, land, progress)).transpose()?;
        let samples = match found {
            Some(Ok(samples)) => samples,
            // A plain curve in its place would be a wall across the land.
            Some(Err(fault)) => return Ok(Corridor { lines: Vec::new(), fault: Some(fault) }),
            None => polyline::spline(&positions, self.step(land)),
        };
        let mut line = profile::stations(self, &samples, land);
        match self.shoulder {
            Some(shoulder) => line.iter_mut().for_each(|station| station.reach += shoulder),
            None => find_daylight(&mut line, self.slopes(), land),
        }
        Ok(Corridor { lines: vec![line], fault: None })
    }

    fn river_course(&self, land: &Land) -> Vec<Station> {
        let positions = self.positions(|at| land.water_surface(at).unwrap_or_else(|| land.height(at)));
        let samples = polyline::spline(&positions, self.step(land));
        let mut line: Vec<Station> =
            samples.iter().map(|sample| Station { depth: self.depth, ..self.station(sample, land) }).collect();
        if line[0].at.y < line[line.len() - 1].at.y {
            line.reverse();
        }
        channel::descend(&mut line, land);
        channel::find_banks(&mut line, self.shoulder, land);
        line
    }

    pub fn build(&self, course: &Corridor, land: &Land, progress: &Progress) -> Result<Works> {
        if self.kind == RoadKind::River {
            return channel::carve(course, self.shoulder, land, progress);
        }
        let [cut, fill] = self.slopes().map(|slope| slope as f32);
        let verge = land.grid.cell().min_element() as f32;
        course.draw(LineKind::Road, [Channel::Paved], land, progress, |nearby: &mut Nearby| {
            let (paved, beyond) = (1.0 - smoothstep(0.0, verge, nearby.beyond), greater(nearby.beyond, 0.0));
            // Its banks leave an earlier road's bed alone.
            nearby.coverage *= 1.0 - land.paved.get(nearby.column, nearby.row) * (1.0 - paved);
            let banked = lesser(greater(nearby.ground, nearby.level - fill * beyond), nearby.level + cut * beyond);
            (if self.shoulder.is_some() { nearby.level } else { banked }, [paved])
        })
    }
}

/// The height that a road stands on: the ground's, or just over any water.
fn footing(land: &Land, at: DVec2) -> f64 {
    land.water_surface(at).map_or_else(|| land.height(at), |surface| surface + CLEARANCE)
}
