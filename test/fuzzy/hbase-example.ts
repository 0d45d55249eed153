/** The files of a small database with a linking table. Donor 4 gave nothing. */
export const DONATIONS: Record<string, string> = {
  "schema.sql": `CREATE TABLE donor (did INT PRIMARY KEY, dname TEXT WITH POSSIBILITY 1);
CREATE TABLE school (sid INT PRIMARY KEY, city TEXT WITH POSSIBILITY 0.5) WITH POSSIBILITY 0.9;
CREATE TABLE donate (did INT REFERENCES donor, sid INT REFERENCES school, PRIMARY KEY (did, sid));`,
  "donor.csv": 'did,dname,possibility\n1,"{Peter/0.9, Pete/0.4}",0.8\n2,Mary,1\n3,Peter,0.2\n4,,\n',
  "school.csv": "sid,city\n11,Århus\n10,Oslo\n",
  "donate.csv": "did,sid,date,possibility\n1,10,2016-03-01,0.5\n2,10,2016-04-01,1\n3,11,2016-05-01,0.4\n",
};

/** Gives the new folder's path. */
export function writeDatabase(
  parent: { path: string; write(name: string, contents: string): string },
  name: string,
  files: Record<string, string>,
) {
  for (const [file, contents] of Object.entries(files)) parent.write(`${name}/${file}`, contents);
  return `${parent.path}/${name}`;
}
