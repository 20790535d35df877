<mediawiki xml:lang="en">
  <page>
    <title>Watermill</title>
    <ns>0</ns>
    <id>1</id>
    <revision>
      <text>{{Infobox machine|power=water}}
A '''watermill''' grinds [[cereal|grain]] with the power of a river.&lt;ref&gt;A note.&lt;/ref&gt; The one at St. Ives has a wheel of {{convert|4|m|ft}}.

[[Category:Mills]]</text>
    </revision>
  </page>
  <page>
    <title>Water mill</title>
    <ns>0</ns>
    <id>2</id>
    <redirect title="Watermill" />
    <revision>
      <text>#REDIRECT [[Watermill]]</text>
    </revision>
  </page>
</mediawiki>
