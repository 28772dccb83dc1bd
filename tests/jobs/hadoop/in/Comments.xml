<?xml version="1.0" encoding="utf-8"?>
<comments>
  <row Id="1" PostId="1" Text="a &lt; b" UserId="9" />
  <row Id="2" PostId="1" Text="a &lt; b" UserId="10" />
  <row Id="3" PostId="1" Text="a &lt; b" UserId="9" />
  <row Id="4" PostId="1" Text="a &lt; b" UserDisplayName="guest" />
  <row Id="5" PostId="1" Text="a &lt; b" UserId="-1" />
  <row Id="6" PostId="1" Text="a &lt; b" UserId="9" />
</comments>
