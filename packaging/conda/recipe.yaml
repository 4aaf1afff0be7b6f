# `packaging/build conda` runs this, with the CRATE_ variables taken from Cargo.toml.
package:
  name: ompi-cuda-aware
  version: ${{ env.get("CRATE_VERSION") }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cargo install --locked --no-track --root "$PREFIX" --path .
    - '"$PREFIX/bin/ompi-cuda-info" unpack "$PREFIX"'
  dynamic_linking:
    # The files need only libc and libgcc, and stay identical to those that the command installs.
    binary_relocation: false

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - ${{ compiler("rust") }}
  run_constraints:
    - openmpi >=4.0

tests:
  - requirements:
      run:
        - openmpi * h*
    script:
      - ompi-cuda-info --version
      - ompi_info --parsable | grep '^mca:hook:cuda_aware:'

about:
  summary: ${{ env.get("CRATE_SUMMARY") }}
  license: ${{ env.get("CRATE_LICENSE") }}
  license_file: LICENSE
