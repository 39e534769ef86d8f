"""What leaves the course folder: the students' kit and the Gradescope autograder."""
