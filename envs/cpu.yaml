channels:
  - conda-forge
dependencies:
  - python=3.12
  - cxx-compiler
  - backports.zstd
  - biopython>=1.84
  - h5py>=3.11
  - jsonschema>=4.20
  - numpy>=2.0
  - openpyxl>=3.1,<3.2
  - python-isal>=1.7
  - pyyaml>=6
  - tqdm>=4.66
  - pip
  - pip:
      - indexed_bzip2>=2.1
      - pyrodigal>=3.6
