"""MediaPipe Hands with a rule on the hand's displacement, as a script for another interpreter.

MediaPipe needs older libraries than this package, so it imports nothing of it. Given clips as
arguments, it prints for each a line of JSON: its gestures, the CPU seconds, and the pictures.
"""

import json
import sys
import time

import cv2

_SHARE = 0.2
"""Of the picture, that a hand must end from where it began."""


def main() -> None:
    import mediapipe

    cv2.setNumThreads(0)
    for clip in sys.argv[1:]:
        video, places, times = cv2.VideoCapture(clip), [], []
        with mediapipe.solutions.hands.Hands(max_num_hands=1, model_complexity=0) as hands:
            while (pixels := video.read()[1]) is not None:
                start = time.process_time()
                found = hands.process(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)).multi_hand_landmarks
                times.append(time.process_time() - start)
                if found:
                    places.append(sum(complex(one.x, one.y) for one in found[0].landmark) / 21)
        shift = places[-1] - places[0] if places else 0j
        ways = {"left": -shift.real, "right": shift.real, "up": -shift.imag, "down": shift.imag}
        way = max(ways, key=ways.__getitem__)
        gestures = [f"swipe_{way}"] * (ways[way] > _SHARE)
        print(json.dumps([gestures, sum(times[1:]), len(times[1:])]))


if __name__ == "__main__":
    main()
