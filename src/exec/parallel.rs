//! Parallel loops whose results and errors do not depend on the number of threads.

use std::ops::ControlFlow;

use super::{Context, Stage};
use crate::diagnostics::error::Result;

impl Context {
    /// Does `work` on each item in parallel, and hands `take` the results in order, on the calling thread.
    pub fn map_in_order<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
        mut take: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        let mut items = items.into_iter();
        let is_single = items.size_hint().1.is_some_and(|most| most <= 1);
        self.run(
            if is_single { 1 } else { usize::MAX },
            || Ok(items.next()),
            |item, result: &mut Option<R>| work(item).map(|made| *result = Some(made)),
            |result| result.take().map_or(Ok(()), &mut take).map(ControlFlow::Continue),
            |_| Ok(()),
        )
    }

    /// What `work` makes of each item, in order. The error is that of the earliest.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = Vec::new();
        self.map_in_order(items, work, |result| {
            results.push(result);
            Ok(())
        })?;
        Ok(results)
    }

    pub fn for_each<T: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map_in_order(items, work, Ok)
    }

    /// Like [`Self::map_in_order`], and reports each finished item as progress in [`Stage::Computing`].
    pub fn map_in_order_with_progress<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
        mut take: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        let items: Vec<T> = items.into_iter().collect();
        let total = items.len() as u64;
        let mut done = 0;
        self.map_in_order(items, work, |result| {
            done += 1;
            self.report(Stage::Computing, done, Some(total));
            take(result)
        })
    }

    /// Like [`Self::map`], and reports its progress.
    pub fn map_with_progress<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = Vec::new();
        self.map_in_order_with_progress(items, work, |result| {
            results.push(result);
            Ok(())
        })?;
        Ok(results)
    }

    /// Like [`Self::for_each`], and reports its progress.
    pub fn for_each_with_progress<T: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map_in_order_with_progress(items, work, Ok)
    }
}
