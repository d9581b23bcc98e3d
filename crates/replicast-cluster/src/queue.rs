//! The pending pods of one class, oldest first.

use crate::PodId;
use crate::requests::Requests;

#[derive(Clone, Copy, Debug)]
struct Entry {
    serial: u64,
    /// `None` once the pod has left.
    pod: Option<PodId>,
}

/// Places in the queue stay the same until the next [`Queue::push`], or until it is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Queue {
    entries: Vec<Entry>,
    head: usize,
    len: u32,
    /// The place of the first pod that the scheduler has not tried.
    pub untried: usize,
    /// Where pods differ in size: a binary tree over the places, with the least requests of the parked pods below
    /// each node. It finds those that fit some room without visiting a long backlog.
    least: Vec<Requests>,
}

impl Queue {
    #[inline]
    pub(crate) fn len(&self) -> u32 {
        self.len
    }

    /// The place after the last.
    #[inline]
    pub(crate) fn end(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, serial: u64, pod: PodId) {
        if self.entries.len() > 2 * self.len as usize + 64 {
            self.close_gaps();
        }
        self.entries.push(Entry { serial, pod: Some(pod) });
        self.len += 1;
    }

    fn close_gaps(&mut self) {
        let leaves = self.least.split_off(self.least.len() / 2);
        self.least.clear();
        let kept = self.entries.iter().zip(leaves).filter(|(entry, _)| entry.pod.is_some());
        let parked: Vec<_> = kept.map(|(_, requests)| requests).collect();
        self.untried = self.entries[..self.untried].iter().filter(|entry| entry.pod.is_some()).count();
        self.entries.retain(|entry| entry.pod.is_some());
        self.head = 0;
        if !parked.is_empty() {
            self.plant(&parked);
        }
    }

    fn plant(&mut self, leaves: &[Requests]) {
        let width = (self.entries.len() + 1).next_power_of_two();
        self.least = vec![Requests::ENDLESS; 2 * width];
        for (place, requests) in self.least[width..].iter_mut().zip(leaves) {
            *place = *requests;
        }
        for at in (1..width).rev() {
            self.least[at] = self.least[2 * at].least(self.least[2 * at + 1]);
        }
    }

    #[inline]
    pub(crate) fn remove(&mut self, serial: u64) {
        self.len -= 1;
        if self.len == 0 {
            self.entries.clear();
            self.least.clear();
            (self.head, self.untried) = (0, 0);
            return;
        }
        let is_head = self.entries[self.head].serial == serial;
        let at = if is_head { self.head } else { self.entries.partition_point(|entry| entry.serial < serial) };
        self.entries[at].pod = None;
        while self.entries[self.head].pod.is_none() {
            self.head += 1;
        }
        while self.entries.pop_if(|entry| entry.pod.is_none()).is_some() {}
        self.untried = self.untried.min(self.entries.len());
        if at < self.least.len() / 2 {
            self.set_leaf(at, Requests::ENDLESS);
        }
    }

    /// Lets [`Queue::find_parked`] find a pod.
    pub(crate) fn park(&mut self, at: usize, requests: Requests) {
        if at >= self.least.len() / 2 {
            let leaves = self.least.split_off(self.least.len() / 2);
            self.plant(&leaves);
        }
        self.set_leaf(at, requests);
    }

    fn set_leaf(&mut self, at: usize, mut requests: Requests) {
        let mut at = self.least.len() / 2 + at;
        while at > 0 && self.least[at] != requests {
            self.least[at] = requests;
            requests = requests.least(self.least[at ^ 1]);
            at /= 2;
        }
    }

    /// The pods from a place on, with their places.
    #[inline]
    pub(crate) fn from(&self, start: usize) -> impl DoubleEndedIterator<Item = (usize, PodId)> {
        (start.max(self.head)..self.entries.len()).filter_map(|at| Some((at, self.entries[at].pod?)))
    }

    /// The first parked pod from a place on that `fits`, which must hold for smaller requests if it does for larger.
    pub(crate) fn find_parked(&self, start: usize, fits: impl Fn(Requests) -> bool) -> Option<(usize, PodId)> {
        let width = self.least.len() / 2;
        let promising = |at: usize| self.least[at] != Requests::ENDLESS && fits(self.least[at]);
        if start >= width || !promising(1) {
            return None;
        }
        let mut at = width + start;
        at >>= at.trailing_zeros();
        loop {
            if !promising(at) {
                at += 1;
                at >>= at.trailing_zeros();
                if at == 1 {
                    return None;
                }
            } else if at >= width {
                return Some((at - width, self.entries[at - width].pod?));
            } else {
                at *= 2;
            }
        }
    }
}
