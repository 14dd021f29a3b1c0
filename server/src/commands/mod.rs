//! The subcommands, each a thin door to a service.

mod access;
mod backup;
mod map;
mod notes;
mod printable;
mod progress;
mod query;
mod read_pdf;
mod robot;
mod serve;
mod survey;
mod watches;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the server
    Serve(serve::Serve),
    /// Print a one-time sign-in link
    Login(access::Login),
    /// Print a new API token
    Token(access::Token),
    /// Add, list, check, import and export watches
    Watch(Box<watches::Watch>),
    /// Add the names and addresses in files to the map
    Import(survey::Import),
    /// Import the files in a folder, once, and put them away
    Spool(survey::Spool),
    /// Ask DNS for the name of every address in a range
    Sweep(survey::Sweep),
    /// Run a browsing proxy on this machine, which counts visits by host
    Proxy(survey::Proxy),
    /// Visit the pages around a page, and answer questions about them
    Robot(Box<robot::Robot>),
    /// Answer a question, in XML-QL or plain words
    Query(query::Query),
    /// Import, export and sync notes, or replay a wiki's edits
    #[command(subcommand)]
    Notes(notes::Notes),
    /// Print part of the map as XML, CSV or JSON
    Export(map::Export),
    /// Replace the base map with a newer routing table
    Basemap(map::BaseMap),
    /// Fill the commons with a made-up world, for benchmarks
    Synthetic(map::Synthetic),
    /// Write everything to one file, while the server goes on running
    Backup(backup::Backup),
    /// Fill a new data folder or database from a backup
    Restore(backup::Restore),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = watch::PDF_COMMAND, hide = true)]
    ReadPdf,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Serve(command) => command.run().await,
            Self::Login(command) => command.run().await,
            Self::Import(command) => command.run().await,
            Self::Spool(command) => command.run().await,
            Self::Sweep(command) => command.run().await,
            Self::Proxy(command) => command.run().await,
            Self::Export(command) => command.run().await,
            Self::Basemap(command) => command.run().await,
            Self::Synthetic(command) => command.run().await,
            Self::Robot(command) => command.run().await,
            Self::Notes(command) => command.run().await,
            Self::Query(command) => command.run().await,
            Self::Backup(command) => command.run().await,
            Self::Restore(command) => command.run().await,
            Self::Completions { shell } => {
                let mut command = <crate::Arguments as clap::CommandFactory>::command();
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command, "cyberscape", &mut script);
                Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
            }
            Self::ReadPdf => read_pdf::run(),
            Self::Token(command) => command.run().await,
            Self::Watch(command) => command.run().await,
        }
    }
}
