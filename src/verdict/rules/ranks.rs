//! What shows only when the verdicts of a job's ranks are put side by side.

use crate::{Answer, Class, Code, Finding, Verdict};
use facts::Facts;

/// UCX sends a large device buffer by a rendezvous that the receiver's UCX must know CUDA memory to
/// answer, whichever memory it receives into. The fallback leaves such a send alone, so the native
/// answers count.
pub fn ranks_disagree<'a>(
    ranks: impl Iterator<Item = (&'a Facts, &'a Verdict)> + Clone,
) -> Option<Finding> {
    let under_ucx = ranks.filter(|(facts, _)| facts.won("ucx"));
    let first_with = |answer| {
        let ranks = under_ucx.clone();
        let alike = ranks.filter(|(_, verdict)| verdict.native.class(Class::P2p) == answer);
        alike
            .map(|(facts, _)| facts)
            .min_by_key(|facts| facts.job.rank)
    };
    let (able, unable) = (first_with(Answer::Yes)?, first_with(Answer::No)?);
    let places = match (&able.job.host, &unable.job.host) {
        (one, other) if one == other => format!("on only some ranks of {one}"),
        (one, other) => format!("on {one} but not on {other}"),
    };
    let message = format!(
        "pml/ucx takes device memory {places}, so a large message from a device buffer can hang, even if it is received into host memory"
    );
    let finding = Finding::new(Code::RanksDisagree, message);
    Some(match able.cuda_support.built {
        true if able.cuda_support.requested => finding.set(&able.setting("pml"), "ob1"),
        true => finding.set_all(&[
            (&able.setting("pml"), "ob1".into()),
            (&able.setting("opal_cuda_support"), "1".into()),
        ]),
        // pml/ob1 would crash on what UCX can send.
        false => finding.advise(
            "Use pml/ob1 with the fallback, which copies through the host: set pml=ob1 and mpi_cuda_fallback=stage.",
        ),
    })
}
