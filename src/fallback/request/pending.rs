//! The requests that have not ended, polled at a cost that does not grow with their number.

#![forbid(unsafe_code)]

use std::collections::VecDeque;

/// Up to this many requests are all polled each time.
const POLLED_AT_A_TIME: usize = 64;

pub struct Pending<T> {
    /// The oldest first.
    requests: VecDeque<T>,
    /// Where the next poll goes on.
    next: usize,
}

impl<T> Pending<T> {
    pub const fn new() -> Self {
        Self {
            requests: VecDeque::new(),
            next: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.requests.len()
    }

    pub fn push(&mut self, request: T) {
        self.requests.push_back(request);
    }

    /// Takes out all, and does not drop them.
    pub fn forget_all(&mut self) {
        self.requests.drain(..).for_each(std::mem::forget);
        self.next = 0;
    }

    /// Takes out some that have ended. It looks at the oldest and the newest, for which programs
    /// most often wait, and at the others in turn.
    pub fn take_some(&mut self, has_ended: impl Fn(&T) -> bool) -> Vec<T> {
        let mut ended = Vec::new();
        while self.requests.front().is_some_and(&has_ended) {
            ended.extend(self.requests.pop_front());
            self.next = self.next.saturating_sub(1);
        }
        while self.requests.back().is_some_and(&has_ended) {
            ended.extend(self.requests.pop_back());
        }
        for _ in 0..self.len().min(POLLED_AT_A_TIME) {
            if self.next >= self.len() {
                self.next = 0;
            }
            match self.requests.get(self.next).is_some_and(&has_ended) {
                true => ended.extend(self.requests.remove(self.next)),
                false => self.next += 1,
            }
        }
        ended
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    fn numbers(count: usize) -> Pending<usize> {
        let mut pending = Pending::new();
        (0..count).for_each(|number| pending.push(number));
        pending
    }

    #[test]
    fn a_few_requests_are_all_polled_each_time() {
        let mut pending = numbers(POLLED_AT_A_TIME);
        for divisor in [7, 3, 2, 1] {
            pending.take_some(|number| number % divisor == 0);
            assert!(pending.requests.iter().all(|number| number % divisor != 0));
        }
    }

    #[test]
    fn many_requests_are_polled_in_turn() {
        const POLLS: usize = 100;
        let mut pending = numbers(POLLS * POLLED_AT_A_TIME);
        let mut ended = Vec::new();
        for _ in 0..POLLS {
            let looks = Cell::new(0);
            ended.extend(pending.take_some(|number| {
                looks.set(looks.get() + 1);
                number % 1000 == 500
            }));
            assert!(looks.get() <= POLLED_AT_A_TIME + 2);
        }
        assert_eq!(ended, [500, 1500, 2500, 3500, 4500, 5500]);
    }
}
