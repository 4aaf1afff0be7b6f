//! coll/han changes a communicator's table of collectives while it runs.

use support::CONDA_4;
use support::cases::{OB1, STAGE, pass_across_hosts};

/// On hosts with different numbers of ranks it steps aside, by calling the table again.
#[test]
fn it_can_step_aside_under_the_fallback() {
    let settings = format!("{STAGE} {OB1} coll_han_priority=90");
    let cases = "coll/bcast coll/allgather reduce/allreduce --variant 'dense count=3'";
    pass_across_hosts(CONDA_4, &settings, ["", "--ranks=1"], cases);
}
