"""One graph on several machines.

The journal says which commit is the graph's head, and carries the git objects of recent commits. The leader makes a
commit on no branch, stores it, and only then moves its branch and files, just as a standby does. So every clone has the
same commit ids, and whatever else is on a clone's branch is a person's own work.
"""
