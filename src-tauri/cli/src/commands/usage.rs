use serde_json::json;
use yardlight_core::{
    Result, Yardlight,
    model::*,
    text::{counted, one_line},
};

use super::catch_up;
use crate::{
    args::usage as args,
    output::{Output, or_dash, table},
};

pub fn usage(app: &Yardlight, args: args::Usage, output: Output) -> Result<()> {
    catch_up(app)?;
    let args::Usage {
        by,
        range: args::Report { since, until, project, machine },
        agent,
        model,
        session,
        limit,
        format,
    } = args;
    let query = UsageQuery { by: Some(by), since, until, project, machine, agent, model, session, limit };
    if format == args::Format::Csv && !output.json {
        return output.print(app.usage_csv(query)?.content.trim_start_matches('\u{feff}'), false);
    }
    output.show(&app.usage(query)?, |usage| {
        if usage.rows.is_empty() {
            return "No request was made in that range.".into();
        }
        let name = <&str>::from(by).to_uppercase();
        let headings = [
            &*name,
            ">INPUT",
            ">OUTPUT",
            ">CACHE WRITE",
            ">CACHE READ",
            ">LOGGED",
            ">ESTIMATED",
            ">SPENT",
            "UNPRICED",
        ];
        let rows = table(headings, usage.rows.iter().chain([&usage.total]).map(row));
        format!("{rows}\n\n{}", footnotes(usage))
    })
}

fn row(row: &UsageRow) -> [String; 9] {
    let Tokens { input, output, cache_read, cache_write } = row.tokens;
    [
        one_line(&row.label, 50),
        input.to_string(),
        format!("{}{output}", if row.placeholder_requests > 0 { "*" } else { "" }),
        cache_write.to_string(),
        cache_read.to_string(),
        or_dash(row.logged_usd),
        or_dash(row.spend.estimated_usd),
        or_dash(row.spend.spent_usd),
        Some(row.spend.unpriced_requests)
            .filter(|it| *it > 0)
            .map(|it| counted(it, "request"))
            .unwrap_or_default(),
    ]
}

fn footnotes(Usage { total, unpriced_models, prices, .. }: &Usage) -> String {
    let notes = [
        total.spend.estimated_usd.map(|_| {
            format!(
                "An estimate is what the API would have cost, and no subscription's bill. {}",
                origin(prices)
            )
        }),
        (!unpriced_models.is_empty()).then(|| {
            format!(
                "No price is known for {}. `yardlight prices --help` says how to give one.",
                unpriced_models.join(", ")
            )
        }),
        (total.placeholder_requests > 0).then(|| {
            format!(
                "* Too low: for {}, the agent logged a placeholder.",
                counted(total.placeholder_requests, "request")
            )
        }),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn origin(prices: &PriceSettings) -> String {
    let days = (Timestamp::now().millis() - prices.as_of.millis()).max(0) / DAY_MILLIS;
    let table = prices.table_file.as_deref().unwrap_or("the bundled table");
    format!(
        "Prices are from {table}, of {} ({} old).",
        prices.as_of.date(),
        counted(days.unsigned_abs(), "day")
    )
}

pub fn report(
    app: &Yardlight,
    args::Report { since, until, project, machine }: args::Report,
    output: Output,
) -> Result<()> {
    catch_up(app)?;
    let markdown = app.report(ReportQuery { since, until, project, machine })?;
    output.show(&json!({ "markdown": markdown }), |_| markdown.clone())
}

pub fn prices(app: &Yardlight, args: args::Prices, output: Output) -> Result<()> {
    if args.table.is_some() || args.bundled {
        app.set_price_table(args.table)?;
    }
    if let (Some(model), Some(input), Some(output)) = (args.set, args.input.map(Usd), args.output.map(Usd)) {
        let (cache_read, cache_write) = (args.cache_read.map(Usd), args.cache_write.map(Usd));
        app.set_own_price(model, Some(OwnPrice { input, output, cache_read, cache_write }))?;
    }
    args.unset.map(|model| app.set_own_price(model, None)).transpose()?;
    let unpriced =
        app.usage(UsageQuery { by: Some(Grouping::Machine), ..UsageQuery::default() })?.unpriced_models;
    let gaps = (!unpriced.is_empty()).then(|| format!("\nNo price is known for {}.", unpriced.join(", ")));
    output.show(&app.price_settings()?, |prices| {
        let row = |(model, it): (&String, &OwnPrice)| {
            let [input, output, read, write] =
                [Some(it.input), Some(it.output), it.cache_read, it.cache_write]
                    .map(|own| format!("${}", own.unwrap_or(it.input).0));
            [input, output, read, write, model.clone()]
        };
        let own = table(
            [">INPUT", ">OUTPUT", ">CACHE READ", ">CACHE WRITE", "YOUR PRICE FOR A MILLION TOKENS OF"],
            prices.own.iter().map(row),
        );
        format!(
            "{}{}\n\n{}",
            origin(prices),
            gaps.as_deref().unwrap_or_default(),
            if prices.own.is_empty() { "" } else { &own }
        )
    })
}

pub fn budget(app: &Yardlight, args: args::Budget, output: Output) -> Result<()> {
    let mut budget = app.budget()?;
    if args.daily.or(args.monthly).is_some() {
        let changed = |given: Option<f64>, old| given.map_or(old, |usd| (usd != 0.0).then_some(Usd(usd)));
        budget = app.set_budget(Budget {
            daily_usd: changed(args.daily, budget.daily_usd),
            monthly_usd: changed(args.monthly, budget.monthly_usd),
        })?;
    }
    catch_up(app)?;
    let [today, month] = app.spent_of_budget()?;
    let line = |name: &str, limit: Option<Usd>, spend: Spend, period: &str| {
        let limit = limit.map_or("none".into(), |usd| usd.to_string());
        format!("{name} budget: {limit}. Spent {period}: {}", spend.described().unwrap_or("nothing".into()))
    };
    output.show(&budget, |it| {
        [line("Daily", it.daily_usd, today, "today"), line("Monthly", it.monthly_usd, month, "this month")]
            .join("\n")
    })
}
