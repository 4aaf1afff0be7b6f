//! Sorting for the library that every job loads, where each use of the standard sort costs 3 kB.

use std::collections::BinaryHeap;

/// A stable insertion sort, for lists of components or findings.
pub fn sort_short_list<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    for end in 1..items.len() {
        for place in (0..end).rev() {
            if key(&items[place]) <= key(&items[place + 1]) {
                break;
            }
            items.swap(place, place + 1);
        }
    }
}

/// The different items in rising order, from a list of any length.
pub fn sorted_set<T: Ord>(items: Vec<T>) -> Vec<T> {
    let mut items = BinaryHeap::from(items).into_sorted_vec();
    items.dedup();
    items
}

#[cfg(test)]
mod tests {
    #[test]
    fn fuzzed_lists_sort_as_with_the_standard_library() {
        fuzz::with_tokens(&["a", "A", "b", "B"], |text| {
            let (mut ours, mut theirs): (Vec<char>, Vec<char>) =
                (text.chars().collect(), text.chars().collect());
            super::sort_short_list(&mut ours, char::to_ascii_lowercase);
            theirs.sort_by_key(char::to_ascii_lowercase);
            assert_eq!(ours, theirs);
        });
    }
}
