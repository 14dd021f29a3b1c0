use model::Timestamp;
use store::testing::Scratch;
use store::{Db, Dialect, Error, Json, ROWS_PER_STATEMENT, settings, sql};

store::on_both_databases!(
    values_come_back_as_they_went_in,
    many_rows_mix_with_numbered_values,
    a_dropped_transaction_spoils_none_that_share_its_commit,
    racing_initialisers_agree,
);

async fn values_come_back_as_they_went_in(db: Db) {
    type EveryKind = (i64, f64, bool, String, Vec<u8>, Option<i64>, Timestamp, Json<Vec<u8>>, u32);
    let read: EveryKind = sql("SELECT $1, $2, $3, $4, $5, $6, $7, $8, 9")
        .bind(i64::MIN)
        .bind(0.5)
        .bind(true)
        .bind("it's \0 $1")
        .bind(vec![0, 255])
        .bind(None::<i64>)
        .bind(Timestamp::from_millis(7))
        .bind(Json([8]))
        .one(&db)
        .await
        .unwrap();
    assert_eq!((read.0, read.1, read.2), (i64::MIN, 0.5, true));
    assert_eq!((&*read.3, read.4, read.5), ("it's \u{fffd} $1", vec![0, 255], None));
    assert_eq!((read.6.millis(), read.7.0, read.8), (7, vec![8], 9));
}

async fn many_rows_mix_with_numbered_values(db: Db) {
    let rows = (0..ROWS_PER_STATEMENT).map(|n| (format!("n{n}"), n.to_string()));
    let insert = sql("INSERT INTO settings (name, value) VALUES $rows").rows(rows);
    assert_eq!(insert.commit(&db).await.unwrap(), ROWS_PER_STATEMENT as u64);

    let select = || {
        sql("SELECT value FROM settings WHERE value <> $2 AND name IN ($rows) AND value <> $1 ORDER BY value")
            .bind("1")
            .bind("2")
    };
    let names = ["n1", "n2", "n3", "n4"].map(|name| (name,));
    assert_eq!(select().rows(names).all::<String>(&db).await.unwrap(), ["3", "4"]);
    assert!(select().rows(Vec::<(&str,)>::new()).all::<String>(&db).await.unwrap().is_empty());
}

async fn a_dropped_transaction_spoils_none_that_share_its_commit(db: Db) {
    let writes = (0..60).map(async |n| {
        let mut tx = db.begin().await.unwrap();
        settings::set(&mut tx, &n.to_string(), n).await.unwrap();
        match n % 3 {
            0 => tx.commit().await.unwrap(),
            1 => drop(tx),
            _ => {
                let again = sql("INSERT INTO settings VALUES ($1, '')").bind(n.to_string());
                assert!(again.execute(&mut tx).await.unwrap_err().is_duplicate());
            }
        }
    });
    futures::future::join_all(writes).await;
    for n in 0..60 {
        let stored: Option<i32> = settings::get(&db, &n.to_string()).await.unwrap();
        assert_eq!(stored, (n % 3 == 0).then_some(n));
    }
}

async fn racing_initialisers_agree(db: Db) {
    let racers = (0..8).map(async |n| settings::get_or_init(&db, "key", n).await.unwrap());
    let values = futures::future::join_all(racers).await;
    assert!(values.iter().all(|value| *value == values[0]), "{values:?}");
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let scratch = Scratch::new(dialect).await;
        let future = sql(
            "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                          VALUES (999999, 'future', TRUE, $1, 0)",
        );
        future.bind(vec![0]).commit(&scratch.open().await).await.unwrap();
        let reopened = Db::open(&scratch.url.parse().unwrap()).await;
        assert!(matches!(reopened, Err(Error::NewerFormat)));
    }
}
