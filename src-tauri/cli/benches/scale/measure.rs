//! Runs the real programs in a generated home.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Instant,
};

use serde_json::Value;
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Run {
    pub millis: f64,
    pub peak_megabytes: f64,
}

/// `share` is 0.5 for the median.
pub fn percentile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

pub fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

/// A program with a scratch home, a data folder of its own in that, and no other environment.
pub struct Program {
    pub name: &'static str,
    path: PathBuf,
    pub home: PathBuf,
    variables: Vec<(&'static str, String)>,
}

impl Program {
    pub fn yardlight(home: &Path) -> Self {
        let variables = vec![
            ("YARDLIGHT_HOME", home.join("data/yardlight").display().to_string()),
            ("YARDLIGHT_TOKEN", "bench".into()),
        ];
        Self { name: "yardlight", path: env!("CARGO_BIN_EXE_yardlight").into(), home: home.into(), variables }
    }

    /// The one that `AGENTSVIEW` names, or the one on the path.
    pub fn agentsview(home: &Path) -> Option<Self> {
        let on_path: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|folder| folder.join("agentsview"))
            .collect();
        let path = std::env::var_os("AGENTSVIEW")
            .map(PathBuf::from)
            .into_iter()
            .chain(on_path)
            .find(|path| path.is_file())?;
        let variables = vec![
            ("AGENTSVIEW_DATA_DIR", home.join("data/agentsview").display().to_string()),
            ("AGENTSVIEW_TELEMETRY_ENABLED", "0".into()),
            ("AGENTSVIEW_DISABLE_UPDATE_CHECK", "1".into()),
            ("AGENTSVIEW_NO_DAEMON", "1".into()),
        ];
        Some(Self { name: "agentsview", path, home: home.into(), variables })
    }

    pub fn ccusage(home: &Path) -> Option<Self> {
        Some(Self {
            name: "ccusage",
            path: std::env::var_os("CCUSAGE")?.into(),
            home: home.into(),
            variables: Vec::new(),
        })
    }

    pub fn data(&self) -> PathBuf {
        self.home.join("data").join(self.name)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.path);
        command
            .args(args)
            .env_clear()
            .env("HOME", &self.home)
            .envs(self.variables.clone())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    /// The median time and the highest peak of some runs of `sync`.
    pub fn sync(&self, runs: usize, is_first: bool) -> Run {
        let run = |_| {
            if is_first {
                let _ = fs::remove_dir_all(self.data());
            }
            let start = Instant::now();
            let ended = self.command(&["sync"]).spawn().unwrap().wait4().unwrap();
            assert!(ended.status.success(), "{} sync failed", self.name);
            (millis_since(start), ended.rusage.maxrss as f64 / 1e6)
        };
        let (times, peaks): (Vec<_>, Vec<_>) = (0..runs).map(run).unzip();
        Run { millis: percentile(&times, 0.5), peak_megabytes: percentile(&peaks, 1.0) }
    }
}

/// `yardlight serve`, asked as its UI asks.
pub struct Server {
    child: Child,
    url: String,
    client: ureq::Agent,
}

impl Server {
    pub fn start(program: &Program) -> Self {
        let mut child = program.command(&["serve", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let server = Self { child, url, client: ureq::Agent::config_builder().proxy(None).build().into() };
        while server.call("status", &serde_json::json!({})).1["ready"] != true {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        server
    }

    /// With the time to the answer's last byte.
    pub fn call(&self, operation: &str, arguments: &Value) -> (f64, Value) {
        let (start, mut text) = (Instant::now(), String::new());
        let request = self
            .client
            .post(format!("{}ui/call/{operation}", self.url))
            .header("Authorization", "Bearer bench");
        let reply = request.content_type("application/json").send(arguments.to_string()).unwrap();
        reply.into_body().into_reader().read_to_string(&mut text).unwrap();
        (millis_since(start), serde_json::from_str(&text).unwrap())
    }

    /// A figure of the process's, where the system is Linux.
    fn figure(&self, file: &str, name: &str) -> Option<u64> {
        let text = fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).ok()?;
        text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
    }

    pub fn cpu_seconds(&self) -> Option<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).ok()?;
        let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2).map(|it| it.parse::<f64>().ok());
        Some(ticks.sum::<Option<f64>>()? / 100.0)
    }

    pub fn bytes_written(&self) -> Option<u64> {
        self.figure("io", "wchar:")
    }

    pub fn memory(&self) -> String {
        let [peak, now, heap] =
            ["VmHWM:", "VmRSS:", "RssAnon:"].map(|name| self.figure("status", name).unwrap_or(0) / 1000);
        format!("{peak} MB at peak, then {now} MB, of which {heap} MB is heap")
    }

    pub fn changes(&self) -> impl Iterator<Item = String> + Send + use<> {
        let reply = self
            .client
            .get(format!("{}ui/changes", self.url))
            .header("Authorization", "Bearer bench")
            .call()
            .unwrap();
        BufReader::new(reply.into_body().into_reader()).lines().map_while(Result::ok)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
