<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="replicast" tests="{{ self.tests() }}" failures="{{ self.faults("failure") }}" errors="{{ self.faults("error") }}">
{%- for suite in suites %}
  <testsuite name="{{ suite.name }}" tests="{{ suite.cases.len() }}" failures="{{ suite.faults("failure") }}" errors="{{ suite.faults("error") }}" skipped="0" time="0">
  {%- for case in suite.cases %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}" time="0"
    {%- if let Some(fault) = case.fault %}>
      <{{ fault.element }} type="{{ fault.element }}" message="{{ fault.message }}">{{ fault.text }}</{{ fault.element }}>
    </testcase>
    {%- else %}/>
    {%- endif %}
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
