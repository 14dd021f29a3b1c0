//! Each format, on small files that show what real ones do.

#![allow(clippy::unwrap_used)]

use formats::{Error, Hints, Sighting, Sink};

/// One line for each call.
#[derive(Default)]
struct Transcript(Vec<String>);

impl Sink for Transcript {
    fn see(&mut self, _: u64, seen: Sighting<'_>) -> std::io::Result<()> {
        let address = seen.address.map_or("-".into(), |address| address.to_string());
        let time = seen.at_ms.map(|ms| format!(" @{}", ms / 1000)).unwrap_or_default();
        self.0.push(format!("{} {address} {}{time}", seen.name.unwrap_or("-"), seen.hits));
        Ok(())
    }
    fn skip(&mut self, line: u64, _: &str) {
        self.0.push(format!("skip {line}"));
    }
    fn note(&mut self, _: String) {
        self.0.push("note".into());
    }
    fn grows_from(&mut self, _: &str) {}
    fn cut_off(&mut self) {
        self.0.push("cut".into());
    }
}

fn read(bytes: &[u8], hints: Hints<'_>) -> Result<String, Error> {
    let mut transcript = Transcript::default();
    formats::read(bytes, hints, &mut transcript).map(|_| transcript.0.join(" | "))
}

const CASES: &[(&str, &str)] = &[
    ("name,url\nExample Site,https://shop.example/a\n", "shop.example - 0"),
    (
        "name,ip\nLiving room TV,192.168.1.5\nnas,192.168.1.6\n",
        "- 192.168.1.5 0 | nas 192.168.1.6 0",
    ),
    (
        "Jan  2 10:00:00 dnsmasq[1]: gravity blocked ads.example is 0.0.0.0\n\
         Jan  2 10:00:01 dnsmasq[1]: reply shop.example is 192.0.2.1\n",
        "shop.example 192.0.2.1 1",
    ),
    (
        "192.0.2.1 - - [02/Jan/1970:01:00:01 +0100] \"GET / HTTP/1.1\" 200 5\noops\n\
         shop.example:443 192.0.2.2 - bo [02/Jan/1970:00:00:02 +0000] \"GET /[x]\" 200 5 \"-\" \"é\"\n\
         pc.example - - [02/Jan/1970:00:00:03 +0000] \"GET /\" 200 5\n192.0.2.",
        "- 192.0.2.1 1 @86401 | skip 2 | - 192.0.2.2 1 @86402 | pc.example - 1 @86403 | skip 5 | cut | cut",
    ),
    (
        "1700000000.500  9 10.0.0.1 TCP_TUNNEL/200 5 CONNECT a.example:443 - HIER_DIRECT/192.0.2.1 -\n\
         1700000001.000  9 10.0.0.1 TCP_MISS/200 5 GET http://b.example/x - FIRSTUP_PARENT/10.0.0.2 -\n",
        "a.example 192.0.2.1 1 @1700000000 | b.example - 1 @1700000001",
    ),
    (
        "# hosts\n192.0.2.1\ta.example a # two\n192.0.2.999 b\nfe80::1%lo0 localhost\n",
        "a.example 192.0.2.1 0 | a 192.0.2.1 0 | skip 3 | localhost fe80::1 0",
    ),
    (
        "a.example\nhttps://b.example/x\n192.0.2.1\n",
        "a.example - 0 | b.example - 0 | - 192.0.2.1 0",
    ),
    (
        "$ORIGIN example.\n@ IN SOA ns hm ( 1 ; serial\n 2 3 4 5 )\n 1h A 192.0.2.1\n\
         t TXT \"( ;\"\nwww IN 60 A 192.0.2.2\nbad A 1.2\n$GENERATE 1-2 h${8,2,d} A 192.0.2.$\n\
         $ORIGIN 2.0.192.in-addr.arpa.\n9.0/25 PTR nine.example.\n",
        "example 192.0.2.1 0 | www.example 192.0.2.2 0 | skip 7 | h09.example 192.0.2.1 0 | \
         h10.example 192.0.2.2 0 | nine.example 192.0.2.9 0",
    ),
    (
        "Jan  1 00:00:00 pi cron[1]: x is 10.0.0.1\nJan  1 00:00:00 dnsmasq[7]: query[A] a.example from 10.0.0.9\n\
         Jan  1 00:00:00 dnsmasq[7]: reply a.example is 192.0.2.1\nJan  1 00:00:00 dnsmasq[7]: reply a.example is 192.0.2.2\n\
         Jan  1 00:00:00 dnsmasq[7]: cached b.example is NXDOMAIN\n",
        "a.example 192.0.2.1 1 | a.example 192.0.2.2 0",
    ),
    (
        "<?xml version=\"1.0\"?>\n<nmaprun><host><status state=\"down\"/><address addr=\"192.0.2.1\"/></host>\n\
         <host><status state=\"up\"/><address addr=\"192.0.2.2\"/><address addr=\"00:11\" addrtype=\"mac\"/>\n\
         <hostnames><hostname name=\"b.example\"/></hostnames><trace><hop ipaddr=\"10.0.0.1\"/></trace></host>\n",
        "b.example 192.0.2.2 0 | skip 5 | cut",
    ),
    (
        "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p><DT><A ADD_DATE=1 HREF=\"https://a.example/?a&b\">R&D</A>\n\
         <DT><a href=\"javascript:x()\">x</a>\n",
        "a.example - 0",
    ),
    (
        r#"{"log":{"pages":[1],"entries":[{"request":{"url":"https://a.example/"},"serverIPAddress":"[2001:db8::1]"},
           {"request":{"url":"data:,x"}},{"request":{"url":"http://b.example"},"_ip_addr":"192.0.2.1"}]}}"#,
        "a.example 2001:db8::1 1 | b.example 192.0.2.1 1",
    ),
    (
        r#"{"roots":{"other":{"children":[{"name":"F","children":[{"name":"A","url":"http://a.example"}]}]}}}"#,
        "a.example - 0",
    ),
    (
        "{\"name\":\"w.example\",\"data\":{\"answers\":[{\"type\":\"A\",\"name\":\"c.example\",\"answer\":\"192.0.2.1\"}],\
         \"additionals\":[{\"type\":\"A\",\"name\":\"ns.example\",\"answer\":\"192.0.2.53\"}]}}\n{oops\n",
        "c.example 192.0.2.1 0 | w.example 192.0.2.1 0 | skip 2",
    ),
    (
        "Our servers;;\n;;\nHost name;Hits;IP address\na.example b.example;1.234;192.0.2.1\nc.example;1;nope\n",
        "a.example 192.0.2.1 1234 | b.example 192.0.2.1 0 | skip 5",
    ),
    (
        "kind,address,names,hits\nbuilding,192.0.2.1,a.example,3\nstreet,192.0.2.2,,9\n",
        "a.example 192.0.2.1 3",
    ),
    (
        r#"{"items":[{"kind":"building","address":"192.0.2.1","names":["a.example"],"hits":3},
           {"kind":"street","address":"192.0.2.2","hits":9}]}"#,
        "a.example 192.0.2.1 3",
    ),
    (
        r#"<cyberscape><building address="192.0.2.1" hits="3"><name>a.example</name></building>
           <street address="192.0.2.2" hits="9"></street></cyberscape>"#,
        "a.example 192.0.2.1 3",
    ),
    ("{\"ranges\":[],\"items\":[\n{\"address\":\"192.0.2.1\",\"names\":[]}\n]}\n", "- 192.0.2.1 0"),
    (r#"[{"name":"a.example","data":{"ipv4_addresses":["192.0.2.1"]}}]"#, "a.example 192.0.2.1 0"),
    ("// zdns\n{\"name\":\"a.example\",\"ip\":\"192.0.2.1\"}\n", "skip 1 | a.example 192.0.2.1 0"),
    ("ip,hits\n192.0.2.1,1.2E+3\n", "- 192.0.2.1 1200"),
    ("1,a.example\n2,b.example\n", "a.example - 0 | b.example - 0"),
    ("\"a.example\",\"192.0.2.1\"\n", "a.example 192.0.2.1 0"),
];

#[test]
fn each_format_reads_the_same_however_it_was_saved() {
    for (text, expected) in CASES {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf_16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [text.as_bytes(), windows.as_bytes(), &utf_16] {
            assert_eq!(read(saved, Hints::default()).unwrap(), *expected, "{text}");
        }
    }
}

#[test]
fn a_relative_name_needs_an_origin() {
    let zone = b"www IN A 192.0.2.1\n";
    assert!(matches!(read(zone, Hints::default()), Err(Error::NoOrigin(1))));
    let named = Hints { origin: None, file_name: "db.a.example" };
    assert_eq!(read(zone, named).unwrap(), "note | www.a.example 192.0.2.1 0");
    let given = Hints { origin: Some("b.example."), ..named };
    assert_eq!(read(zone, given).unwrap(), "www.b.example 192.0.2.1 0");
}

#[test]
fn an_unknown_format_is_refused_with_the_known_ones() {
    for file in ["", "Dear reader,\nthis is a letter.\n", "{\"a\":1}", "<html><p>Hi</p></html>"] {
        let refusal = read(file.as_bytes(), Hints::default()).unwrap_err();
        assert!(refusal.to_string().contains("nmap XML"), "{file}");
    }
}

#[test]
fn an_endless_line_is_skipped() {
    let file = format!("192.0.2.1 a\n{}\n192.0.2.2 b\n", "x".repeat(3 << 20));
    let transcript = read(file.as_bytes(), Hints::default()).unwrap();
    assert_eq!(transcript, "a 192.0.2.1 0 | skip 2 | b 192.0.2.2 0");
}

proptest::proptest! {
    #[test]
    fn damage_never_panics(case in 0..CASES.len(), at in 0..400usize, noise: Vec<u8>) {
        let mut bytes = CASES[case].0.as_bytes().to_vec();
        let at = at % bytes.len();
        bytes.splice(at..at, noise.into_iter().take(6));
        _ = read(&bytes, Hints::default());
    }
}

#[test]
fn one_line_of_a_zone_generates_65_536_records() {
    for (range, records) in [("1-65536", 65_536), ("1-65537", 0), ("1-100000/10000", 10)] {
        let zone = format!("$ORIGIN example.\n$GENERATE {range} h$ A 192.0.2.1\nwww A 192.0.2.2\n");
        let transcript = read(zone.as_bytes(), Hints::default()).unwrap();
        assert_eq!(transcript.matches("192.0.2.1").count(), records, "{range}");
    }
}
