use super::{Folder, Repeat, Run};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

type Pieces = Vec<(isize, usize)>;

fn runs_of(pieces: &Pieces) -> Vec<Run> {
    let mut folder = Folder::default();
    pieces
        .iter()
        .for_each(|&(address, bytes)| folder.add(address, bytes));
    folder.finish()
}

fn vector(element: &Pieces, count: isize, stride: isize) -> Pieces {
    let at = |index| {
        element
            .iter()
            .map(move |&(address, bytes)| (address + index * stride, bytes))
    };
    (0..count).flat_map(at).collect()
}

fn driver_copies(pieces: &Pieces) -> usize {
    runs_of(pieces)
        .iter()
        .map(|run| run.as_driver_copies().1.pieces())
        .sum()
}

/// Each byte's place in the staging buffer and in the user's, by way of the driver's copies.
fn bytes_copied(runs: &[Run]) -> Vec<(isize, isize)> {
    let mut bytes = Vec::new();
    for run in runs {
        let (copy, places) = run.as_driver_copies();
        if let [rows, planes @ ..] = copy.repeats() {
            assert!(rows.stride.min(rows.staged_stride) >= copy.width as isize);
            assert!(planes.iter().all(|planes| planes.stride % rows.stride == 0));
        }
        let Ok(()) = places.try_each_piece::<std::convert::Infallible>(&mut |address, staged| {
            let copy = copy.shifted(address - copy.address, staged - copy.staged);
            copy.try_each_piece(&mut |address, staged| {
                assert!(run.span().contains(&address));
                bytes.extend((0..run.width as isize).map(|byte| (staged + byte, address + byte)));
                Ok(())
            })
        });
    }
    bytes.sort_unstable();
    bytes
}

/// Nested vectors and structs, with overlaps and steps backwards.
fn datatypes() -> impl Strategy<Value = Pieces> {
    vec((-20..60isize, 1..5usize), 1..4).prop_recursive(4, 8, 2, |inner| {
        prop_oneof![
            3 => (inner.clone(), 1..6isize, -30..90isize)
                .prop_map(|(element, count, stride)| vector(&element, count, stride)),
            1 => vec(inner, 2).prop_map(|members| members.concat()),
        ]
    })
}

#[test]
fn any_datatype_is_copied_in_order_and_up_to_any_byte() {
    let config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    let seed = proptest::test_runner::TestRng::deterministic_rng(config.rng_algorithm);
    let inputs = (datatypes(), 1..4isize, -50..200isize, 0.0..1.2f64);
    let check = |(element, count, extent, share): (Pieces, isize, isize, f64)| {
        let size: usize = element.iter().map(|piece| piece.1).sum();
        let elements = Repeat {
            count: count as usize,
            stride: extent,
            staged_stride: size as isize,
        };
        let runs: Vec<Run> = runs_of(&element)
            .iter()
            .map(|run| run.repeated(elements))
            .collect();
        let addresses = vector(&element, count, extent)
            .into_iter()
            .flat_map(|(address, bytes)| address..address + bytes as isize);
        let mut expected: Vec<(isize, isize)> = (0..).zip(addresses).collect();
        prop_assert_eq!(&bytes_copied(&runs), &expected);

        let mirrored: Vec<Run> = runs.iter().map(|run| run.mirrored(7)).collect();
        let mut in_mirror: Vec<_> = expected
            .iter()
            .map(|&(_, address)| (address - 7, address))
            .collect();
        in_mirror.sort_unstable();
        prop_assert_eq!(bytes_copied(&mirrored), in_mirror);

        let end = (expected.len() as f64 * share) as usize;
        let mut parts = Vec::new();
        runs.iter()
            .for_each(|run| run.each_part_before(end as isize, &mut |part| parts.push(part)));
        expected.truncate(end);
        prop_assert_eq!(bytes_copied(&parts), expected);
        Ok(())
    };
    TestRunner::new_with_rng(config, seed)
        .run(&inputs, check)
        .unwrap();
}

#[test]
fn regular_datatypes_take_few_copies() {
    let double = vec![(0, 8)];
    assert_eq!(driver_copies(&vector(&double, 16384, 8)), 1);
    assert_eq!(driver_copies(&vector(&double, 16384, 24)), 1);
    assert_eq!(
        driver_copies(&vector(&vector(&double, 128, 1040), 128, 1040 * 130)),
        1
    );
    assert_eq!(
        driver_copies(&vector(&vec![(0, 4), (8, 8), (20, 2)], 5000, 40)),
        3
    );
    assert_eq!(driver_copies(&vector(&vector(&double, 2, 16), 8192, 40)), 2);
}

#[test]
fn a_pitch_that_the_driver_refuses_is_copied_by_rows() {
    for stride in [-16, 4, 1 << 31] {
        assert_eq!(
            driver_copies(&vector(&vec![(0, 8)], 5, stride)),
            5,
            "{stride}"
        );
    }
}
