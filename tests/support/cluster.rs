//! Several make-believe hosts on one bridge, with `mpirun` on yet another.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Job, Output, root};

/// Each host is a [`Job`]'s sandbox inside that of the head, and runs a real daemon.
pub struct Cluster {
    head: Job,
    hosts: Vec<Job>,
}

impl Cluster {
    /// `common` applies to the whole job. Each of `hosts` adds the settings of one host, and they
    /// are named `node1`, `node2` and so on.
    pub fn new(build: &str, common: &str, hosts: &[&str]) -> Option<Self> {
        let mut head = Job::new(build, &format!("{common} +no-plugin +no-driver"))?;
        let host = |own| Job::new(build, &format!("{common} {own}"));
        let hosts: Vec<Job> = hosts.iter().map(host).collect::<Option<_>>()?;

        let join = quote(root().join("tests/scripts/join-network"));
        let mut names = fs::read_to_string("/etc/hosts").unwrap();
        let mut agent = String::from("#!/bin/bash\nexec 9</proc/self/ns/net\ncase $1 in\n");
        for (number, host) in (1..).zip(&hosts) {
            let launcher = host.launcher();
            let words = [launcher.get_program()]
                .into_iter()
                .chain(launcher.get_args());
            let enter = words.map(quote).collect::<Vec<_>>().join(" ");
            writeln!(
                agent,
                "node{number}) exec {enter} {join} {number} \"${{*:2}}\" ;;"
            )
            .unwrap();
            writeln!(names, "192.0.2.{} node{number}", 10 + number).unwrap();
        }
        let file = head.home().join("agent");
        fs::write(&file, agent + "esac\nexit 255\n").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
        head.put("/etc/hosts", names);
        for (name, value) in [("agent", file.as_os_str()), ("no_tree_spawn", "1".as_ref())] {
            head.set(format!("OMPI_MCA_plm_rsh_{name}"), value);
            head.set(format!("PRTE_MCA_plm_ssh_{name}"), value);
        }
        Some(Self { head, hosts })
    }

    /// The host of `mpirun`.
    pub fn head(&self) -> &Job {
        &self.head
    }

    /// Runs a C file of the checkout, with each host's own number of ranks, host after host.
    #[track_caller]
    pub fn mpirun(&self, source: &str) -> Output {
        self.mpirun_with(source, "")
    }

    /// As [`Self::mpirun`], with the program's arguments as words for a shell.
    #[track_caller]
    pub fn mpirun_with(&self, source: &str, arguments: &str) -> Output {
        self.launch(self.head.compile(source, &[]), arguments)
    }

    /// As [`Self::mpirun_with`], for a program that is already built.
    #[track_caller]
    pub fn launch(&self, program: impl AsRef<Path>, arguments: &str) -> Output {
        self.launch_under("", program, arguments)
    }

    /// As [`Self::launch`], with the words of `wrapper` in front of `mpirun`.
    #[track_caller]
    pub fn launch_under(
        &self,
        wrapper: &str,
        program: impl AsRef<Path>,
        arguments: &str,
    ) -> Output {
        let slots = |(number, host): (u32, &Job)| format!("node{number}:{}", host.settings.ranks);
        let slots: Vec<_> = (1..).zip(&self.hosts).map(slots).collect();
        let ranks: u32 = self.hosts.iter().map(|host| host.settings.ranks).sum();
        // A daemon that detached itself would end its host.
        // Left alone, the bridge takes the address of one of its ports. Packets for `mpirun` would
        // then get lost when a host comes or goes.
        self.head.shell(&format!(
            "PATH=$PATH:/usr/sbin:/sbin
            ip link add bridge0 address 02:00:00:00:00:01 type bridge &&
            ip link set bridge0 addrgenmode none up &&
            ip link set peer0 master bridge0 &&
            {wrapper} {} --allow-run-as-root --leave-session-attached --bind-to none --map-by slot --oversubscribe --host {} -n {ranks} {} {arguments}",
            quote(self.head.build.program("mpirun")),
            slots.join(","),
            quote(program),
        ))
    }
}

fn quote(word: impl AsRef<Path>) -> String {
    shlex::try_quote(word.as_ref().to_str().unwrap())
        .unwrap()
        .into()
}
