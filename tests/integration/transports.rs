//! The settings and builds of UCX, libfabric and UCC.
