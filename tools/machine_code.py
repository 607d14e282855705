"""Reads nvcc's object files with cuobjdump, and names the tuned kernels that compiled badly.

A file's name gives its rung. Every kernel that is not in a plain.cu must stay in registers. Those
that an *mma*.cu file defines must use the tensor cores, on each architecture that has that rung.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Kernel:
    architecture: str
    name: str
    text: str

    @property
    def is_own(self) -> bool:
        """Defined by the file itself, and not a helper from a header, such as a final sum."""
        return "(anonymous namespace)" in self.name.split("<")[0]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def kernels_in(file: Path, listing: str) -> Iterator[Kernel]:
    """Each kernel's part of one of cuobjdump's listings, for each architecture."""
    for code in output_of("cuobjdump", listing, file).split("Fatbin elf code:")[1:]:
        header, *parts = re.split(r"Function :? ?(\w+)", code)
        architecture = re.findall(r"arch = (sm_\w+)", header)[0]
        names = output_of("c++filt", *parts[::2]).splitlines() if parts else []
        for name, text in zip(names, parts[1::2], strict=True):
            yield Kernel(architecture, name, text)


def memory_fault(usage: Kernel) -> str | None:
    """Spilled registers go to the stack, as does an array that is indexed at run time."""
    stack, local = map(int, re.findall(r"STACK:(\d+).*LOCAL:(\d+)", usage.text)[0])
    return f"{stack + local} bytes a thread in local memory" if stack + local > 0 else None


def mma_fault(code: Kernel) -> str | None:
    has_rung = int(code.architecture.removeprefix("sm_").rstrip("af")) >= 80
    return "no HMMA instruction" if has_rung and "HMMA." not in code.text else None


def wgmma_fault(code: Kernel) -> str | None:
    """When ptxas gives up on overlapping them, it waits for each wgmma before the next."""
    if code.architecture != "sm_90a":
        return None
    after_each = code.text.split("HGMMA.")[1:]
    if not after_each:
        return "no HGMMA instruction"
    if all("WARPGROUP.DEPBAR.LE gsb0, 0x0" in text for text in after_each):
        return "its wgmma instructions are serialised"
    return None


def verdicts(file: Path) -> Iterator[tuple[Kernel, str | None]]:
    if file.name.startswith("plain."):
        return
    for usage in kernels_in(file, "--dump-resource-usage"):
        yield usage, memory_fault(usage)
    if "mma" in file.name:
        fault_of = wgmma_fault if "wgmma" in file.name else mma_fault
        own = [code for code in kernels_in(file, "--dump-sass") if code.is_own]
        if not own:
            yield Kernel("any", "the file", ""), "no kernel in its anonymous namespace"
        for code in own:
            yield code, fault_of(code)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", nargs="+", type=Path, metavar="FILE.cu.o")
    seen, faults = set(), 0
    for file in parser.parse_args().objects:
        for kernel, fault in verdicts(file):
            seen.add((file, kernel.architecture, kernel.name))
            if fault:
                faults += 1
                source = f"{file.parent.name}/{file.stem}"
                print(f"{source}, {kernel.architecture}: {fault}\n  {kernel.name}")
    architectures = ", ".join(sorted({architecture for _, architecture, _ in seen}))
    print(
        f"{faults} faults in {len(seen)} tuned kernels, compiled for {architectures or 'nothing'}"
    )
    return 0 if seen and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
