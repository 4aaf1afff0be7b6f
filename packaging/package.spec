# Wraps the files that packaging/build has staged; that script defines the macros.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
# CentOS 7 cannot read zstd.
%global _binary_payload w9.gzdio

Name: %{crate_name}
Version: %{crate_version}
Release: 1
Summary: CUDA-awareness plugin and diagnostic command for Open MPI
License: %{crate_license}
# Nothing links to these libraries.
AutoProv: no

%description
%{crate_summary}.

%install
mkdir -p %{buildroot}
cp -a %{staged}/. %{buildroot}
find %{buildroot} -type f -printf '/%%P\n' >files

%files -f files
%dir /usr/share/doc/%{name}
%dir /usr/share/cmake/%{name}
# Shared with the openmpi package, which may be absent.
%dir /usr/lib64/openmpi
%dir /usr/lib64/openmpi/lib
%dir /usr/lib64/openmpi/lib/openmpi
