"""The rules of a robot in plain Python, written for clarity."""

import math
from itertools import pairwise

from tools.checks.robot_paths import distance_from


def ray_length(obstacles, x, y, degrees, longest):
    dx, dy, lengths = math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), [longest]
    for obstacle in obstacles:
        if "circle" in obstacle:
            centre_x, centre_y, radius = obstacle["circle"]
            along, beside = (centre_x - x) * dx + (centre_y - y) * dy, (centre_x - x) * dy - (centre_y - y) * dx
            if abs(beside) < radius:
                lengths.append(along - math.sqrt(radius**2 - beside**2))
            continue
        if "rect" in obstacle:
            left, top, width, height = obstacle["rect"]
            corners = [(left + width * i, top + height * j) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))]
        else:
            corners = [obstacle["segment"][:2], obstacle["segment"][2:]]
        for (x1, y1), (x2, y2) in pairwise(corners):
            determinant = dx * (y2 - y1) - dy * (x2 - x1)
            if determinant and 0 <= ((x1 - x) * dy - (y1 - y) * dx) / determinant <= 1:
                lengths.append(((x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1)) / determinant)
    return min(length for length in lengths if length >= 0)


class PlainRobot:
    """Lehman and Stanley's robot."""

    def __init__(self, ground):
        self.ground, (self.x, self.y), self.heading = ground, ground.start, ground.heading
        self.turn = self.speed = self.blocked = 0

    def bearing(self):
        """The goal's angle to the right of the heading."""
        return math.degrees(math.atan2(self.ground.goal[1] - self.y, self.ground.goal[0] - self.x)) - self.heading

    def inputs(self):
        angles = (self.heading + angle for angle in (-90, -45, 0, 45, 90, 180))
        rays = [ray_length(self.ground.obstacles, self.x, self.y, angle, 100) / 100 for angle in angles]
        return rays + [float(abs(math.remainder(self.bearing() - middle, 360)) < 45) for middle in (0, -90, 180, 90)]

    def step(self, turning, speeding):
        self.turn = min(max(self.turn + turning / 2, -3), 3)
        self.speed = min(max(self.speed + speeding / 2, -3), 3)
        radians = math.radians(self.heading)
        end = self.x + self.speed * math.cos(radians), self.y + self.speed * math.sin(radians)
        if all(distance_from(obstacle, end) >= 8 for obstacle in self.ground.obstacles):
            self.x, self.y = end
        else:
            self.blocked += 1
        self.heading += self.turn
