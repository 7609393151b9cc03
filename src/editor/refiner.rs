//! The worker that sharpens the picture of a stack, coarse to fine. The latest stack wins.

use super::Waker;
use super::evaluation::FIRST_DRAFT;
use crate::base::{Cancelled, Progress};
use crate::landform::Regrid;
use crate::stack::{Effort, Evaluated, Results, Stack};
use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

/// A later draft is made only where the final grid is this many times as fine, so that it adds little to the wait.
const WORTH_A_DRAFT: usize = 4;
const LATER_DRAFTS: [usize; 2] = [513, 1025];
/// Up to this many vertices a draft is laid over the full ground. Beyond it that is too slow, and the whole stack is
/// shown on coarser grids.
const LARGEST_OVERLAID: usize = 4100 * 4100;
const STAND_INS: [usize; 2] = [FIRST_DRAFT, 1025];

pub enum News {
    Level(Box<(Results, Evaluated)>),
    StandIn(Evaluated),
    Failed(anyhow::Error),
}

pub struct Refiner {
    pub stack: Stack,
    pub rules_of: Option<u32>,
    /// Whether it has shown anything yet.
    pub has_drafted: bool,
    /// Whether it has ended without a final result.
    pub has_failed: bool,
    progress: Arc<Progress>,
    news: Receiver<News>,
}

impl Refiner {
    /// Whether its drafts of this stack are whole coarse terrains.
    pub fn stands_in_for(stack: &Stack) -> bool {
        stack.grid().vertices() > LARGEST_OVERLAID && stack.is_live()
    }

    /// Only one refiner at a time does its final level, in `turn`, so that cancelled ones do not add up in memory.
    pub fn start(stack: Stack, rules_of: Option<u32>, results: Results, turn: Arc<Mutex<()>>, waker: Waker) -> Self {
        let progress = Arc::new(Progress::default());
        let (sender, news) = channel();
        let refiner = Self {
            stack: stack.clone(),
            rules_of,
            has_drafted: false,
            has_failed: false,
            progress: progress.clone(),
            news,
        };
        super::job::in_own_pool(move || {
            let tell = |news: News| {
                sender.send(news).ok();
                waker();
            };
            let _span = tracing::info_span!("refine").entered();
            let work = AssertUnwindSafe(|| refine(&stack, rules_of, results, &turn, &progress, &tell));
            match catch_unwind(work).unwrap_or_else(|_| Err(anyhow!("it stopped on an internal fault"))) {
                Err(error) if !error.is::<Cancelled>() => tell(News::Failed(error)),
                _ => {}
            }
        });
        refiner
    }

    /// The latest of what it has told since the last call.
    pub fn news(&mut self) -> Option<News> {
        let news = self.news.try_iter().last();
        self.has_drafted |= news.is_some();
        self.has_failed |= matches!(news, Some(News::Failed(_)));
        news
    }
}

impl Drop for Refiner {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

fn refine(
    stack: &Stack,
    rules_of: Option<u32>,
    mut results: Results,
    turn: &Mutex<()>,
    progress: &Progress,
    tell: &dyn Fn(News),
) -> Result<()> {
    let grid = stack.grid();
    let mut efforts = Vec::new();
    if Refiner::stands_in_for(stack) {
        for side in STAND_INS {
            let coarse = stack.regridded(&Regrid::resampling(grid, grid.coarsened(side)), progress)?;
            tell(News::StandIn(Results::default().evaluate(&coarse, Effort::Final, rules_of, progress)?));
        }
    } else {
        let later = LATER_DRAFTS.into_iter().filter(|side| (side - 1) * WORTH_A_DRAFT < grid.columns.max(grid.rows));
        efforts.extend([FIRST_DRAFT].into_iter().chain(later).map(Effort::Draft));
    }
    for effort in efforts.into_iter().chain([Effort::Final]) {
        let _turn = (effort == Effort::Final).then(|| turn.lock());
        progress.check()?;
        let evaluated = results.evaluate_to_show(stack, effort, rules_of, progress)?;
        let is_final = evaluated.is_final;
        tell(News::Level(Box::new((results.clone(), evaluated))));
        if is_final {
            break;
        }
    }
    Ok(())
}
