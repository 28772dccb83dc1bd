<?xml version="1.0" encoding="utf-8"?>
<comments>
  <row Id="1" PostId="1" Score="0" Text="Does this work on an empty file?" CreationDate="2025-03-01T10:00:00.000" UserId="12" />
  <row Id="2" PostId="1" Score="1" Text="Yes: the count is 0." CreationDate="2025-03-01T10:01:00.000" UserId="7" />
  <row Id="3" PostId="1" Score="2" Text="Thanks, &quot;0&quot; it is." CreationDate="2025-03-01T10:02:00.000" UserId="12" />
  <row Id="4" PostId="1" Score="0" Text="Same question here." CreationDate="2025-03-02T10:03:00.000" UserDisplayName="guest" />
  <row Id="5" PostId="2" Score="1" Text="Sort first, then compare neighbours." CreationDate="2025-03-02T10:04:00.000" UserId="105" />
  <row Id="6" PostId="2" Score="2" Text="That needs the whole file in order." CreationDate="2025-03-02T10:05:00.000" UserId="12" />
</comments>
