"""Write where the files that we use lie in NLTK's archive: `python envs/locate_nltk.py ARCHIVE`.

It is needed only when the catalog names another archive or other members. It needs `pip install indexed_bzip2`.
"""

import bisect
import sys
import tarfile
from pathlib import Path

import indexed_bzip2

from nmt_neighbors.download import catalog, unpack


def stretches(members: list[tarfile.TarInfo], blocks: dict[int, int]) -> list[unpack.Stretch]:
    """`blocks` maps each bzip2 block's first bit to its first byte in the tar file."""
    bits, starts = zip(*sorted(blocks.items()), strict=True)
    spans: list[list[int]] = []  # each: its first block, the block after its last, its first byte, and its end
    for member in members:
        end = member.offset_data + member.size + -member.size % tarfile.BLOCKSIZE
        first, after = bisect.bisect_right(starts, member.offset) - 1, bisect.bisect_left(starts, end)
        if spans and first <= spans[-1][1]:
            spans[-1][1], spans[-1][3] = after, end
        else:
            spans.append([first, after, member.offset, end])
    return [unpack.Stretch(bits[a], bits[b], start - starts[a], end - start) for a, b, start, end in spans]


def main() -> None:
    archive = indexed_bzip2.open(sys.argv[1])
    with tarfile.open(fileobj=archive, mode="r|") as tar:
        members = [member for member in tar if member.isfile()]
    archive.read()
    lines = ["\t".join(["members", *unpack.Stretch._fields])]
    for prefix in (*catalog.NLTK_DATA.members, *catalog.SEMCOR_DATA.members):
        own = [member for member in members if member.name.startswith(catalog.NLTK_DATA.root + prefix)]
        lines += ["\t".join(map(str, [prefix, *stretch])) for stretch in stretches(own, archive.block_offsets())]
    Path(catalog.NLTK_PLACES).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
