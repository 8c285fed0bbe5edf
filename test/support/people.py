"""A small sequence in the MOTChallenge layout."""

import cv2

from support.scenes import frame, true_box


def write_sequence(folder, count=20, pictures=True):
    """One object at 20 Hz, which is detected in every frame."""
    for name in ("det", "gt", "img1"):
        (folder / name).mkdir(parents=True)
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nframeRate=20\nseqLength={count}\n")
    boxes = [",".join(f"{value:.2f}" for value in true_box(n)) for n in range(count)]
    found = (f"{n + 1},-1,{boxes[n]},0.9,-1,-1,-1\n" for n in range(count))
    (folder / "det/det.txt").write_text("".join(found))
    truth = (f"{n},7,{box},1,1,1\n" for n, box in enumerate(boxes, 1))
    (folder / "gt/gt.txt").write_text("".join(truth))
    for n in range(count * pictures):
        cv2.imwrite(str(folder / f"img1/{n + 1:06}.png"), frame(n).pixels)
    return folder
