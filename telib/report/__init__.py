"""Test the columns of a user's file, and render the results as one HTML page or as JSON.

``settings`` holds the options. ``study`` reads and types the columns and runs the tests, and
``sensitivity`` computes the smallest effect that they detect. ``sections`` formats the results,
with ``pair_report``, ``network_report``, ``effects`` and ``figures``. ``command`` writes them to a
file through ``page`` or ``json_output``, and the notebook ``your_data`` displays them.
``signal_injection`` simulates studies from a recording, for the notebook ``planning``.
"""
